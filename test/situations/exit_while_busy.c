// exit() and the end of main keep their status while other threads go on creating tasks, and
// what the caller has submitted finishes first.
// RUN: %td-cc %s -o %t
// RUN: export TD_EMULATE_ACCELERATORS=1 TD_POLICY=scatter
// RUN: for how in return thread primary worker; do \
// RUN:     %alone %t $how 2>&1 | FileCheck %s --implicit-check-not=rror || exit; \
// RUN:     %mpirun -n 2 %t $how 2>&1 | FileCheck %s --implicit-check-not=rror || exit; \
// RUN: done
// CHECK-COUNT-10: task ran
#include "check.h"

#include <pthread.h>
#include <string.h>

static int rounds;

static void *create_for_ever(void *unused)
{
    for (;; __atomic_fetch_add(&rounds, 1, __ATOMIC_RELEASE)) {
#pragma omp target teams distribute parallel for device(TARGETDART_ANY) nowait
        for (int i = 0; i < 2; i++) {
            usleep(100);
        }
#pragma omp taskwait
    }
    return unused;
}

static void leave_tasks(void)
{
    await_flag((long)&rounds, 5);
    for (int task = 0; task < 10; task++) {
#pragma omp target device(TARGETDART_ANY) nowait
        {
            usleep(1000);
            puts("task ran");
            fflush(stdout);
        }
    }
}

static void *leave_tasks_and_exit(void *unused)
{
    (void)unused;
    leave_tasks();
    exit(0);
}

int main(int argc, char **argv)
{
    const char *how = argv[argc - 1];
    pthread_t thread;
    if (launcher_rank() != 0) {
        return 0;
    }
    if (strcmp(how, "return") == 0) {
        pthread_create(&thread, NULL, create_for_ever, NULL);
        leave_tasks();
        return 0;
    }
    if (strcmp(how, "thread") == 0) {
        pthread_create(&thread, NULL, leave_tasks_and_exit, NULL);
        create_for_ever(NULL);
    }
#pragma omp parallel num_threads(3)
    (omp_get_thread_num() == (strcmp(how, "worker") == 0) ? leave_tasks_and_exit
                                                          : create_for_ever)(NULL);
}
