// fork(), system() and popen() work while tasks run here and elsewhere. A child can use the host's
// OpenMP and exit, but no targetDART device.
// A child lacks the threads that refer to its memory, so all of that would count as leaked.
// RUN: export LSAN_OPTIONS=detect_leaks=0
// RUN: %td-cc %s -o %t
// RUN: env TD_EMULATE_ACCELERATORS=1 %mpirun -n 2 %t 2>&1 | FileCheck %s
// CHECK: error: a process made by fork() cannot use targetDART devices once its parent has
// CHECK: all children have ended
#include "check.h"

#include <pthread.h>
#include <string.h>
#include <sys/wait.h>

enum { ROUNDS = 4, LENGTH = 1 << 16 };

static _Atomic int is_done;

static void double_on(int device, int rank)
{
    static _Thread_local int *values;
    int *own = values = values != NULL ? values : calloc(LENGTH, sizeof *values);
    int before = ++own[LENGTH - 1];
#pragma omp taskgroup
#pragma omp target device(device) map(tofrom : own[0 : LENGTH]) nowait
    {
        own[0] = launcher_rank();
        own[1] = 2 * own[LENGTH - 1];
    }
    EXPECT(own[0] == rank && own[1] == 2 * before);
}

static void *keep_busy(void *unused)
{
    do {
        double_on(TARGETDART_CPU, 1);
        double_on(TARGETDART_OFFLOAD_LOCAL, 0);
        usleep(1000);
    } while (!is_done);
    return unused;
}

static void use_host(void)
{
    int threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads)
    threads++;
    exit(threads);
}

static void use_device(void)
{
    double_on(TARGETDART_ANY, 0);
    exit(0);
}

static int status_of_child(void (*body)(void))
{
    int status = 0;
    pid_t child = fork();
    if (child == 0) {
        body();
    }
    EXPECT(waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status);
}

static const char *program;

static void start_children(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, keep_busy, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        EXPECT(status_of_child(use_host) == 2);
        EXPECT(system("exit 3") == 3 << 8);
    }
    EXPECT(status_of_child(use_device) == 1);
    char text[4096];
    snprintf(text, sizeof text, "'%s' child", program);
    FILE *output = popen(text, "r");
    EXPECT(fgets(text, sizeof text, output) != NULL && strcmp(text, "ran alone\n") == 0);
    EXPECT(pclose(output) == 0);
    is_done = 1;
    pthread_join(thread, NULL);
    puts("all children have ended");
}

int main(int argc, char **argv)
{
    program = argv[0];
    if (argc > 1) {
        double_on(TARGETDART_ANY, 0);
        puts("ran alone");
    } else {
        run_elsewhere(start_children);
    }
}
