// When a rank dies in a task of another, the launcher's output names the region and its origin.
// RUN: %td-cc %s -o %t
// A sanitizer would report the crashes that are meant.
// RUN: export ASAN_OPTIONS=$ASAN_OPTIONS:handle_segv=0 TSAN_OPTIONS=$TSAN_OPTIONS:handle_segv=0
// RUN: ends() { %S/../mpi/Inputs/fails %mpirun "$@"; }
// RUN: check() { FileCheck %s --implicit-check-not='was running' "$@"; }
//
// RUN: ends -n 2 %t fault | check -DWHERE=CPU
// RUN: ends -n 2 %t kill | check -DWHERE=CPU
// RUN: ends -n 2 %t team | check --check-prefix=TEAM
// RUN: ends -n 1 %t offload : -n 1 env TD_EMULATE_ACCELERATORS=1 %t offload | check -DWHERE=accelerator
//
// No task is blamed that has ended, or whose rank the launcher ends. One that has been named for
// its abort() is not named again.
// RUN: ends -n 2 %t later | check --check-prefix=NONE
// RUN: ends -n 2 %t bystander | check --check-prefix=NONE
// RUN: ends -n 2 %t abort | check --check-prefix=NONE
// NONE: status
//
// The program keeps its signals, and has no child to wait for.
// RUN: %mpirun -n 2 %t survive 2>&1 | count 0
// RUN: %mpirun -n 2 %t survive adopt 2>&1 | count 0
#include "check.h"
#include "errand.h"

#include <errno.h>
#include <mpi.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { NOTHING, FAULT, KILL, ABORT, STAY };

static const char *mode;
static volatile sig_atomic_t children_ended;

static int is(const char *name)
{
    return strcmp(mode, name) == 0;
}

int run_errand(int what)
{
    if (what == STAY) {
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
        for (;;) {
            pause();
        }
    }
    return what == NOTHING ? launcher_rank() : raise(what == KILL ? SIGKILL : SIGSEGV);
}

static void submit(int device, int what)
{
    // CHECK: targetDART rank 1: error: {{.*}}crash.c:[[#@LINE+1]]: the target region of rank 0 was running on this rank's [[WHERE]] when the process ended
#pragma omp target device(device) nowait
    if (what == ABORT) {
        abort();
    } else {
        errand(what);
    }
}

static void lend(void)
{
    int ran_on = 0;
#pragma omp target device(TARGETDART_CPU) map(from : ran_on)
    ran_on = errand(NOTHING);
    EXPECT(ran_on == 1);
    if (is("team")) {
        // TEAM: rank 1: error: {{.*}}crash.c:[[#@LINE+1]]: the target region of rank 0 was running
#pragma omp target parallel num_threads(2) device(TARGETDART_CPU) nowait
        if (omp_get_thread_num() == omp_get_num_threads() - 1) {
            errand(FAULT);
        }
    } else if (is("bystander")) {
        submit(TARGETDART_CPU, STAY);
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        raise(SIGKILL);
    } else if (!is("later") && !is("survive")) {
        submit(is("offload") ? TARGETDART_OFFLOAD : TARGETDART_CPU, is("kill")    ? KILL
                                                                    : is("abort") ? ABORT
                                                                                  : FAULT);
    }
}

static void count_child(int signal)
{
    (void)signal;
    children_ended++;
}

int main(int argc, char **argv)
{
    int provided = 0;
    mode = argv[1];
    prctl(PR_SET_CHILD_SUBREAPER, argc > 2);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    signal(SIGSEGV, SIG_DFL); // MPI may have set it
    signal(SIGCHLD, count_child);
    MPI_Barrier(MPI_COMM_WORLD);
    run_elsewhere(lend);
    MPI_Barrier(MPI_COMM_WORLD);
    if (is("later") && launcher_rank() == 1) {
        raise(SIGSEGV);
    }
    EXPECT(signal(SIGSEGV, SIG_DFL) == SIG_DFL && children_ended == 0);
    EXPECT(waitpid(-1, NULL, __WALL) < 0 && errno == ECHILD);
    return MPI_Finalize();
}
