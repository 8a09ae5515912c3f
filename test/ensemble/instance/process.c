// An instance sees, does and ends as a separate run, also after others from the same server.
// RUN: %build-both
// RUN: printf '%%s\n' {look,look,look,child,again,threads,library,null,abort,overflow,_exit}' '{a,b,'cc d'} \
// RUN:     'look '$(printf %%0100000d 1)' '$(printf %%0100000d 1) > %t.lines
// RUN: ulimit -S -s 8192 && ulimit -S -n 500 && umask 027 && exec 7< %s
// RUN: %compare 1 -n 1 && %compare 3 -n 8
// RUN: %td-cc --ensemble -fopenmp -no-pie %s -o %t && %compare 2 -n 2
#define _GNU_SOURCE
#include <error.h>
#include <fcntl.h>
#include <omp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static int counter = 7;
static char *volatile nothing;

__attribute__((constructor)) static void construct(int argc, char **argv)
{
    printf("constructor %d %s %d\n", argc, argv[argc - 1], counter++);
}

__attribute__((destructor)) static void destruct(void)
{
    printf("destructor %d\n", counter);
}

static void copy_file(const char *path)
{
    FILE *file = fopen(path, "r");
    for (int byte; (byte = getc(file)) != EOF;) {
        putchar(byte);
    }
    fclose(file);
}

/* It also changes all that it looks at. */
static void look_around(const char *last)
{
    if (strlen(last) < 1000) {
        copy_file("/proc/self/cmdline");
    }
    for (int file = 0; file < 100; file++) {
        printf("%d", fcntl(file, F_GETFD) >= 0 && (fcntl(file, F_GETFL) & O_NONBLOCK) == 0);
    }
    struct rlimit files;
    cpu_set_t cpus;
    sigset_t blocked;
    getrlimit(RLIMIT_NOFILE, &files);
    sched_getaffinity(0, sizeof cpus, &cpus);
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    printf("\n%ld %d %d %o %d %d %d\n", (long)files.rlim_cur, CPU_COUNT(&cpus),
           sched_getscheduler(0), umask(0), sigisemptyset(&blocked), getenv("ADDED") != NULL,
           rand());
    printf("finds itself: %d\n", access((const char *)getauxval(AT_EXECFN), X_OK) == 0);
    setenv("ADDED", "1", 1);
    fflush(stdout);
    fcntl(STDERR_FILENO, F_SETFL, O_NONBLOCK);
}

static int recurse(int depth)
{
    volatile char frame[1000] = {(char)depth};
    return depth > 0 ? recurse(depth - 1) + frame[0] : 0;
}

int main(int argc, char **argv)
{
    const char *way = argv[1];
    int status = 0;
    fflush(stdout);
    puts("buffered");
    if (strcmp(way, "look") == 0) {
        look_around(argv[argc - 1]);
    } else if (strcmp(way, "child") == 0 && fork() > 0) {
        wait(&status);
        printf("child %d\n", status);
    } else if (strcmp(way, "again") == 0) {
        execl("/proc/self/exe", argv[0], "library", "-f", NULL);
    } else if (strcmp(way, "threads") == 0) {
#pragma omp parallel reduction(+ : status)
        status++;
    } else if (strcmp(way, "library") == 0) {
        error(5, 2, "gives up");
    } else if (strcmp(way, "null") == 0) {
        *nothing = 1;
    } else if (strcmp(way, "abort") == 0) {
        abort();
    } else if (strcmp(way, "overflow") == 0) {
        status = recurse(1 << 30);
    } else if (strcmp(way, "_exit") == 0) {
        _exit(4);
    }
    return status;
}
