/* Takes its arguments as commands, and carries them out in turn. */
#include <fcntl.h>
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NAP_MICROSECONDS = 2000, MOST_NAPS = 50000, GAVE_UP = 99 };

static void append(const char *path, const char *text)
{
    FILE *file = fopen(path, "a");
    if (file == NULL || fprintf(file, "%s\n", text) < 0 || fclose(file) != 0) {
        exit(GAVE_UP);
    }
}

static void await(const char *path, long size)
{
    struct stat file;
    for (int naps = 0; stat(path, &file) != 0 || file.st_size < size; naps++) {
        if (naps == MOST_NAPS) {
            exit(GAVE_UP);
        }
        usleep(NAP_MICROSECONDS);
    }
}

/* Fails if another instance is in here too. */
static void be_alone(const char *path)
{
    int file = open(path, O_CREAT | O_EXCL | O_WRONLY, 0600);
    if (file < 0) {
        exit(GAVE_UP);
    }
    close(file);
    usleep(NAP_MICROSECONDS);
    unlink(path);
}

static void write_noise(FILE *stream, long size)
{
    unsigned char block[4099];
    unsigned state = (unsigned)size;
    for (long part = 0; size > 0; size -= part) {
        part = size < (long)sizeof block ? size : (long)sizeof block;
        for (long i = 0; i < part; i++) {
            block[i] = (state = state * 1664525 + 1013904223) >> 24;
        }
        fwrite(block, 1, part, stream);
    }
}

static const char *rank(void)
{
    const char *text = getenv("PMI_RANK");
    text = text != NULL ? text : getenv("OMPI_COMM_WORLD_RANK");
    return text != NULL ? text : "none";
}

static int count_threads(void)
{
    int count = 0;
#pragma omp parallel reduction(+ : count)
    count++;
    return count;
}

static void hold_megabytes(long count)
{
    static char *volatile memory;
    memory = malloc(count << 20);
    memset(memory, 1, count << 20);
}

static void run_children(long count, int copies)
{
    for (; count > 0; count--) {
        if (!copies) {
            (void)!system("true");
        } else if (fork() == 0) {
            execl("/bin/true", "true", NULL);
        }
        wait(NULL);
    }
}

static void leave_quietly(int signal)
{
    (void)signal;
    _exit(0);
}

static volatile sig_atomic_t signals;

static void count_signal(int signal)
{
    (void)signal;
    signals++;
}

static void *hold_and_stay(void *megabytes)
{
    hold_megabytes(strtol(megabytes, NULL, 10));
    await("never", 0);
    return NULL;
}

static void obey_as_process(const char *command, const char *value)
{
    const char *attempt = getenv("TD_INSTANCE_ATTEMPT");
    char text[32];
    if (strcmp(command, "variable") == 0) {
        puts(getenv(value) != NULL ? getenv(value) : "unset");
    } else if (strcmp(command, "pid") == 0) {
        snprintf(text, sizeof text, "%d", getpid());
        append(value, text);
    } else if (strcmp(command, "hold") == 0) {
        hold_megabytes(strtol(value, NULL, 10));
    } else if (strcmp(command, "spawn") == 0 || strcmp(command, "fork") == 0) {
        run_children(strtol(value, NULL, 10), *command == 'f');
    } else if (strcmp(command, "on-term") == 0) {
        signal(SIGTERM, strcmp(value, "ignore") == 0 ? SIG_IGN : leave_quietly);
    } else if (strcmp(command, "on-usr1") == 0) {
        signal(SIGUSR1, leave_quietly);
    } else if (strcmp(command, "count-usr1") == 0) {
        signal(SIGUSR1, count_signal);
    } else if (strcmp(command, "signals") == 0) {
        printf("%d\n", signals);
    } else if (strcmp(command, "hold-in-thread") == 0) {
        pthread_create(&(pthread_t){0}, NULL, hold_and_stay, (void *)value);
        pthread_exit(NULL);
    } else if (strcmp(command, "flush") == 0) {
        fflush(NULL);
    } else if (strcmp(command, "fail-until") == 0 && strcmp(attempt ? attempt : "", value) < 0) {
        exit(1);
    }
}

static void obey(const char *command, const char *value)
{
    long number = strtol(value, NULL, 10);
    if (strcmp(command, "say") == 0 || strcmp(command, "moan") == 0) {
        fprintf(*command == 's' ? stdout : stderr, "%s\n", value);
    } else if (strcmp(command, "noise") == 0 || strcmp(command, "error-noise") == 0) {
        write_noise(*command == 'n' ? stdout : stderr, number);
    } else if (strcmp(command, "exit") == 0) {
        exit((int)number);
    } else if (strcmp(command, "abort") == 0) {
        abort();
    } else if (strcmp(command, "shell") == 0) {
        (void)!system(value);
    } else if (strcmp(command, "reopen") == 0) {
        dprintf(open(value, O_WRONLY | O_TRUNC), "reopened\n");
    } else if (strcmp(command, "log") == 0) {
        append("log", value);
    } else if (strcmp(command, "await") == 0) {
        await(value, 0);
    } else if (strcmp(command, "nap-until") == 0 && access(value, F_OK) != 0) {
        usleep(10 * NAP_MICROSECONDS);
    } else if (strcmp(command, "need") == 0 && access(value, F_OK) != 0) {
        exit(1);
    } else if (strcmp(command, "arrive") == 0) {
        append(value, "");
    } else if (strcmp(command, "await-guests") == 0) {
        await("guests", number);
    } else if (strcmp(command, "alone") == 0) {
        char path[64];
        snprintf(path, sizeof path, "%s.%s", value, rank());
        be_alone(path);
    } else if (strcmp(command, "rank") == 0) {
        printf("%s on rank %s\n", value, rank());
    } else if (strcmp(command, "threads") == 0) {
        printf("%s has %d threads\n", value, count_threads());
    } else if (strcmp(command, "cat") == 0) {
        for (int character; (character = getchar()) != EOF;) {
            putchar(character);
        }
    } else {
        obey_as_process(command, value);
    }
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "show") == 0) {
        for (int i = 2; i < argc; i++) {
            printf("<%s>", argv[i]);
        }
        return printf("\n") < 0;
    }
    for (int i = 1; i + 1 < argc; i += 2) {
        obey(argv[i], argv[i + 1]);
    }
    return 0;
}
