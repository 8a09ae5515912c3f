// A child never waits for a lock that another thread had at the fork.
// A child lacks the threads that refer to its memory, so all of that would count as leaked.
// UNSUPPORTED: tsan
// RUN: export LSAN_OPTIONS=detect_leaks=0
// RUN: %td-cc %s -o %t
// RUN: %alone %t | FileCheck %s
// CHECK: all children have ended
#include "check.h"

#include <pthread.h>
#include <sys/wait.h>

enum { CHILDREN = 300, BATCH = 64, STOPPED = 1, DONE = 2 };

static _Atomic int is_done;

static void create_batch(void)
{
    int values[BATCH];
    for (int *value = values; value < values + BATCH; value++) {
#pragma omp target device(TARGETDART_ANY) map(from : value[0 : 1]) nowait
        *value = 1;
    }
#pragma omp taskwait
}

static void *keep_busy(void *unused)
{
    while (!is_done) {
        create_batch();
    }
    return unused;
}

static void be_child(int expected, void *memory)
{
    alarm(60);
    close(STDERR_FILENO);
    if (expected == STOPPED) {
        create_batch();
    }
    omp_target_free(memory, TARGETDART_ANY);
#pragma omp barrier
    exit(DONE);
}

int main(void)
{
    pthread_t thread;
    void *memory = omp_target_alloc(1, TARGETDART_ANY);
    create_batch();
    pthread_create(&thread, NULL, keep_busy, NULL);
    for (int i = 0; i < CHILDREN; i++) {
        int status = 0, expected = i % 2 == 0 ? STOPPED : DONE;
        pid_t child = fork();
        if (child == 0) {
            be_child(expected, memory);
        }
        EXPECT(waitpid(child, &status, 0) == child);
        EXPECT(WIFEXITED(status) && WEXITSTATUS(status) == expected);
    }
    is_done = 1;
    pthread_join(thread, NULL);
    puts("all children have ended");
}
