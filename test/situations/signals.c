// Signals go to the program's threads alone, and SIGTERM ends the process whichever are left.
// The sanitizers do not let a program join its main thread.
// UNSUPPORTED: sanitizer
// RUN: %td-cc %s -o %t
// RUN: env TD_TRACE=%t.paje TD_WATCHDOG=60 %alone %t wait | FileCheck %s
// RUN: env TD_POLICY=scatter %mpirun -n 2 %t wait | FileCheck %s --check-prefixes=CHECK,TWO
// CHECK-DAG: rank 0 has taken both
// TWO-DAG: rank 1 has taken both
// RUN: %alone %t heir && exit 1 || test $? = 143
// RUN: %alone %t handler && exit 1 || test $? = 143
// RUN: %alone %t kernel && exit 1 || test $? = 143
#include "check.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>

static pthread_t main_thread;
static const char *how;

static void terminate(void)
{
    kill(getpid(), SIGTERM);
    for (;;) {
        pause();
    }
}

static void take_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    int taken = 0;
    kill(getpid(), SIGTERM);
    EXPECT(sigwait(&set, &taken) == 0 && taken == SIGTERM);
    struct signalfd_siginfo record;
    kill(getpid(), SIGTERM);
    EXPECT(read(signalfd(-1, &set, 0), &record, sizeof record) == sizeof record);
    EXPECT(record.ssi_signo == SIGTERM);
    printf("rank %d has taken both\n", launcher_rank());
}

static void *outlive_main(void *unused)
{
    pthread_join(main_thread, NULL);
    if (strcmp(how, "wait") == 0) {
        take_signals();
    } else if (strcmp(how, "handler") == 0) {
        atexit(terminate);
    } else {
        terminate();
    }
    return unused;
}

int main(int argc, char **argv)
{
    how = argv[argc - 1];
    main_thread = pthread_self();
    int threads = 0;
#pragma omp target parallel device(TARGETDART_CPU) num_threads(2) reduction(+ : threads) nowait
    threads++;
#pragma omp taskwait
    EXPECT(threads > 0);
    if (strcmp(how, "kernel") == 0) {
        long body = (long)outlive_main;
#pragma omp target device(TARGETDART_CPU_LOCAL) nowait
        pthread_create(&(pthread_t){0}, NULL, (void *(*)(void *))body, NULL);
    } else {
        pthread_create(&(pthread_t){0}, NULL, outlive_main, NULL);
    }
    pthread_exit(NULL);
}
