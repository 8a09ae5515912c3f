// Signals, children, the time zone and the working folder act as in a separate run.
// RUN: %build-both
// RUN: printf '%%s\n' {reopen,restart,interrupt,barrier,child,spawn,walk,memory}' -' \
// RUN:     'zone '{UTC0,AAA-3,BBB5CCC} 'locale '{C,C.UTF-8} > %t.lines
// RUN: rm -rf %t.tree && mkdir -p %t.tree/inner && touch %t.tree/inner/leaf && export TREE=%t.tree
// RUN: %compare 2 -n 1 && %compare 2 -n 13
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <locale.h>
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static _Atomic int signals;
static int ends[2];

static void count_signal(int number)
{
    (void)number;
    signals++;
}

static void handle(int number, int flags)
{
    sigaction(number, &(struct sigaction){.sa_handler = count_signal, .sa_flags = flags}, NULL);
}

static void await_signals(int count)
{
    while (signals < count) {
        usleep(1000);
    }
}

// A separate run's file is emptied here, so nothing is written before.
static void reopen(void)
{
    fprintf(stdout, "%d\n", system("echo child >> /dev/stderr"));
    dprintf(open("/dev/stderr", O_WRONLY | O_APPEND), "reopened\n");
}

static void *write_after_signals(void *unused)
{
    await_signals(3);
    (void)!write(ends[1], "x", 1);
    return unused;
}

static void read_through_alarms(int flags)
{
    char byte = 0;
    pthread_t writer;
    (void)!pipe(ends);
    handle(SIGALRM, flags);
    if (flags == SA_RESTART) {
        pthread_create(&writer, NULL, write_after_signals, NULL);
    }
    ualarm(20000, 20000);
    ssize_t size = read(ends[0], &byte, 1);
    printf("%zd %d\n", size, size < 0 && errno == EINTR);
    ualarm(0, 0);
}

static void wait_at_barrier(void)
{
    handle(SIGALRM, 0);
    ualarm(20000, 0);
#pragma omp parallel
    if (omp_get_thread_num() == 1) {
        await_signals(1);
    }
}

static void spawn(void)
{
    pid_t child = 0;
    int status = 0;
    char *words[] = {"sh", "-c", "ls; echo $WORD >&2; exit 3", NULL};
    setenv("WORD", "inherited", 1);
    posix_spawnp(&child, "sh", NULL, NULL, words, environ);
    waitpid(child, &status, 0);
    printf("%d\n", WEXITSTATUS(status));
}

static int show_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    return printf("%s %s %d\n", path, path + place->base, kind) < 0;
}

static void walk(void)
{
    glob_t found;
    puts(glob("*/le*", 0, NULL, &found) == 0 ? found.gl_pathv[0] : "none");
    globfree(&found);
    nftw("inner", show_entry, 4, 0);
    printf("%d %d\n", utimes("inner/leaf", NULL), statvfs("inner", &(struct statvfs){0}));
}

static void write_to_memory(void)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    fprintf(stream, "%9000d", 1);
    fflush(stream);
    printf("%zu %s\n", size, text + size - 2);
    fputs("left open", stream);
}

static void use_zone(const char *name)
{
    setenv("TZ", name, 1);
    tzset();
    for (time_t moment = 0; moment < 300000000; moment += 1000000) {
        printf("%s %ld %s", tzname[0], mktime(localtime(&moment)) - moment, ctime(&moment));
    }
}

int main(int argc, char **argv)
{
    const char *what = argv[1], *value = argv[argc - 1];
    if (chdir(getenv("TREE")) != 0) {
        return 1;
    }
    if (strcmp(what, "reopen") == 0) {
        reopen();
    } else if (strcmp(what, "restart") == 0 || strcmp(what, "interrupt") == 0) {
        read_through_alarms(*what == 'r' ? SA_RESTART : 0);
    } else if (strcmp(what, "barrier") == 0) {
        wait_at_barrier();
    } else if (strcmp(what, "child") == 0) {
        handle(SIGCHLD, 0);
        if (fork() == 0) {
            _exit(0);
        }
        await_signals(1);
    } else if (strcmp(what, "spawn") == 0) {
        spawn();
    } else if (strcmp(what, "walk") == 0) {
        walk();
    } else if (strcmp(what, "memory") == 0) {
        write_to_memory();
    } else if (strcmp(what, "zone") == 0) {
        use_zone(value);
    } else {
        setenv("LC_ALL", value, 1);
        puts(setlocale(LC_ALL, ""));
    }
    puts("done");
}
