// After main has left by pthread_exit or by cancellation, the process ends with the program's last
// thread: with status 0, after its pending regions, and through its exit handlers.
// The sanitizers do not let a program join its main thread.
// UNSUPPORTED: sanitizer
// RUN: %td-cc %s -o %t
// RUN: %alone %t only | FileCheck %s
// RUN: %if !manager %{ %alone %t cancelled | FileCheck %s %}
// RUN: %alone %t c11 | FileCheck %s
// RUN: %alone %t robust | FileCheck %s
// RUN: env TD_WATCHDOG=60 TD_EMULATE_ACCELERATORS=1 %alone %t heirs | FileCheck %s
// RUN: env TD_TRACE=%t.paje %alone %t heirs | FileCheck %s
// RUN: %alone %t forked | FileCheck %s
// RUN: env TD_POLICY=scatter %mpirun -n 2 %t only | FileCheck %s --check-prefixes=CHECK,TWO
// RUN: env TD_POLICY=scatter TD_TRACE=%t.paje TD_SUMMARY=1 %mpirun -n 2 %t heirs 2>%t.err \
// RUN:     | FileCheck %s --check-prefixes=CHECK,TWO
// RUN: FileCheck %s --check-prefix=MOVED <%t.err
// RUN: targetdart metrics %t.paje 2>&1 >/dev/null | count 0
// RUN: %td-cc -DWITH_MPI %s -o %t.mpi
// RUN: env TD_POLICY=scatter TD_SUMMARY=1 %mpirun -n 2 %t.mpi heirs 2>%t.err \
// RUN:     | FileCheck %s --check-prefixes=CHECK,TWO
// RUN: FileCheck %s --check-prefix=MOVED <%t.err
// CHECK-DAG: rank 0 ends with status 0
// TWO-DAG: rank 1 ends with status 0
// MOVED-COUNT-2: created=4 run={{[1-9][0-9]*}} sent={{[1-9][0-9]*}} received={{[1-9]}}
#include "check.h"

#include <errno.h>
#include <mpi.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <threads.h>

// MPI copies so much straight from the other process.
enum { LENGTH = 3 << 20, HEIRS = 3 };

static int values[LENGTH], rounds, expected_rounds = 1, key_destructions;
static pthread_mutex_t robust;
static pthread_t previous;
static const char *how;

static void add_one(void)
{
    rounds++;
#pragma omp target teams distribute parallel for device(TARGETDART_ANY) map(tofrom : values) nowait
    for (int i = 0; i < LENGTH; i++) {
        values[i]++;
    }
}

static void check_end(int status, void *unused)
{
    (void)unused;
    EXPECT(rounds == expected_rounds && key_destructions == 1);
    for (int i = 0; i < LENGTH; i++) {
        EXPECT(values[i] == rounds);
    }
    printf("rank %d ends with status %d\n", launcher_rank(), status);
}

static void count_destruction(void *unused)
{
    (void)unused;
    key_destructions++;
}

static void *inherit(void *unused);

static void start_heir(void)
{
    pthread_t heir;
    previous = pthread_self();
    EXPECT(pthread_create(&heir, NULL, inherit, NULL) == 0);
}

static void *inherit(void *unused)
{
    (void)unused;
    void *result = NULL;
    EXPECT(pthread_join(previous, &result) == 0 && result == &rounds);
    if (strcmp(how, "robust") == 0 && rounds == 1) {
        EXPECT(pthread_mutex_lock(&robust) == EOWNERDEAD);
    }
    add_one();
    if (rounds < expected_rounds) {
        start_heir();
        return &rounds;
    }
#ifdef WITH_MPI
#pragma omp taskwait
    MPI_Finalize();
#endif
    return NULL;
}

static void act_as_main(void)
{
    pthread_key_t key;
    pthread_key_create(&key, count_destruction);
    pthread_setspecific(key, &key);
    on_exit(check_end, NULL);

    int threads = 0; // libomp's stay behind
#pragma omp parallel num_threads(2) reduction(+ : threads)
    threads++;
    EXPECT(threads == 2);
    add_one();

    if (strcmp(how, "robust") == 0) {
        pthread_mutexattr_t attributes;
        pthread_mutexattr_init(&attributes);
        pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
        pthread_mutex_init(&robust, &attributes);
        pthread_mutex_lock(&robust);
    }
    if (strcmp(how, "cancelled") == 0) {
        pthread_cancel(pthread_self());
        pause();
    } else if (strcmp(how, "c11") == 0) {
        thrd_exit(1);
    } else if (strcmp(how, "only") != 0) {
        expected_rounds += HEIRS;
        start_heir();
    }
    pthread_exit(&rounds);
}

// Not on the main thread: libomp crashes when one that it knew before the fork ends.
static void *fork_main(void *unused)
{
    int status = -1;
    pid_t child = fork();
    if (child == 0) {
        act_as_main();
    }
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
    return unused;
}

int main(int argc, char **argv)
{
    how = argv[argc - 1];
#ifdef WITH_MPI
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
#endif
    if (strcmp(how, "forked") != 0) {
        act_as_main();
    }
    pthread_t thread;
    pthread_create(&thread, NULL, fork_main, NULL);
    return pthread_join(thread, NULL);
}
