// However and whenever a rank dies, the job ends, and not with 0. Rank 0 would otherwise wait for
// ever, mostly for a task that rank 1 holds.
// RUN: %td-cc %s -o %t
// A sanitizer would report the crashes that are meant.
// RUN: export ASAN_OPTIONS=$ASAN_OPTIONS:handle_segv=0 TSAN_OPTIONS=$TSAN_OPTIONS:handle_segv=0
// RUN: ends() { %S/Inputs/fails %mpirun -n 2 %t "$@"; }
// RUN: for when in before joining holding finalizing; do ends $when kill || exit; done
// RUN: ends before fail && ends holding crash && ends own crash && ends own exit
//
// RUN: ends holding return | FileCheck %s --check-prefix=RETURN
// RETURN: rank 1: error: the program has ended here without MPI_Finalize, while other ranks go on
//
// A kernel is named; faults/crash.c has those that crash.
// RUN: ends guest exit | FileCheck %s --check-prefix=GUEST -DWHAT='called exit(0)' -DWHERE=CPU
// RUN: ends team abort | FileCheck %s --check-prefix=TEAM
// RUN: ends own abort | FileCheck %s --check-prefix=OWN
// RUN: %S/Inputs/fails %mpirun -n 1 %t offload assert : -n 1 env TD_EMULATE_ACCELERATORS=1 %t offload assert \
// RUN:     | FileCheck %s --check-prefix=GUEST -DWHAT='failed an assertion' -DWHERE='emulated accelerator'
#include "check.h"
#include "errand.h"

#include <assert.h>
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

// The first letter of the second argument, or its second after an `a`. Anything else kills.
enum { CRASH = 'c', EXIT = 'e', FAIL = 'f', ABORT = 'b', ASSERT = 's', RETURN = 'r' };

static const char *when;
static int how, victim;

static int is(const char *moment)
{
    return strcmp(when, moment) == 0;
}

int run_errand(int signal)
{
    return signal == SIGUSR1 ? kill(victim, signal) : raise(signal);
}

static void die(int way)
{
    assert(way != ASSERT);
    if (way == ABORT) {
        abort();
    }
    if (way == EXIT || way == FAIL) {
        exit(way == FAIL);
    }
    errand(way == CRASH ? SIGSEGV : SIGKILL);
}

static void die_in_kernel(int device, int way)
{
    // GUEST: rank 1: error: {{.*}}death.c:[[#@LINE+2]]: the target region of rank 0 [[WHAT]] on this rank's [[WHERE]]
    // OWN: rank 1: error: {{.*}}death.c:[[#@LINE+1]]: the target region called abort() on this rank's CPU
#pragma omp target device(device) nowait
    die(way);
}

static void lend(void)
{
    int way = how;
    if (is("guest") || is("offload")) {
        die_in_kernel(is("guest") ? TARGETDART_CPU : TARGETDART_OFFLOAD, way);
    } else if (is("team")) {
        // TEAM: rank 1: error: {{.*}}death.c:[[#@LINE+1]]: the target region of rank 0 called abort()
#pragma omp target parallel num_threads(2) device(TARGETDART_CPU) nowait
        if (omp_get_thread_num() == 1) {
            die(way);
        }
    } else {
#pragma omp target device(TARGETDART_CPU) nowait
        for (errand(SIGUSR1);;) {
            pause();
        }
    }
}

static int has_guest;

static void on_guest(int signal)
{
    (void)signal;
    set_flag((long)&has_guest, 1);
}

static void *die_with_guest(void *unused)
{
    await_flag((long)&has_guest, 1);
    die(how);
    return unused;
}

int main(int argc, char **argv)
{
    when = argv[1];
    how = (unsigned char)argv[2][argv[2][0] == 'a'];
    int is_victim = launcher_rank() == 1, provided = 0;
    if (is_victim && is("before")) {
        die(how);
    }
    if (is_victim && is("joining")) { // Rank 0 is then in targetDART's part of MPI_Init.
        int (*start)(int *, char ***, int, int *) = dlsym(RTLD_DEFAULT, "PMPI_Init_thread");
        start(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
        die(how);
    }
    MPI_Init(&argc, &argv);
    signal(SIGUSR1, on_guest);
    victim = getpid();
    MPI_Bcast(&victim, 1, MPI_INT, 1, MPI_COMM_WORLD);
    if (!is("own")) {
        run_elsewhere(lend);
    } else if (is_victim) {
        die_in_kernel(TARGETDART_CPU_LOCAL, how);
    }
    if (how == RETURN) {
        await_flag((long)&has_guest, 1);
        return 0;
    }
    pthread_t thread;
    if (is("holding")) {
        die_with_guest(NULL);
    } else if (is("finalizing")) {
        pthread_create(&thread, NULL, die_with_guest, NULL);
    }
    return MPI_Finalize();
}
