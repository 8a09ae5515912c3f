// A rank lends its core however it is idle, also to a kernel that is already under way.
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 TD_TRACE=%t.paje %two-ranks %t 2>&1 | sort | FileCheck %s
// RUN: env OMP_NUM_THREADS=1 TD_POLICY=demand %two-ranks %t
// CHECK: rank 0: created=6 run=6 sent=0
// CHECK: rank 0: sliced=6 slices={{[0-9]+}} on_lent_cores=0 borrowed_seconds={{[0-9.]+}} lent_seconds=0.000
// CHECK: rank 1: sliced=0 slices=0 on_lent_cores=0 borrowed_seconds=0.000 lent_seconds=

// RUN: FileCheck %s --check-prefix=TRACE < %t.paje
// TRACE: "rank 1 cpu core 0"
// TRACE: L r1d0c0 L,0 0
// RUN: targetdart report %t.paje -o - | FileCheck %s --check-prefix=REPORT
// REPORT: 6 tasks ran in {{[0-9,]+}} slices
// REPORT: Busy ranks borrowed {{.*}} of idle cores
// REPORT: Rank 0 borrowed most {{.*}}, and rank 1 lent most
// REPORT: (cores lent to other ranks)
// RUN: targetdart metrics --loads --step 1000 %t.paje | FileCheck %s --check-prefix=LOADS
// LOADS: "rank 0 cpu","rank 1 cpu"
// LOADS-NEXT: ,{{[0-9.e-]*[1-9][0-9.e-]*$}}
#include "Inputs/pair.h"

#include <signal.h>

static void wait_for_signal(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigwait(&signals, &(int){0});
}

/* Before MPI starts its threads. */
static void block_signal(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
}

int main(void)
{
    block_signal();
    pair_t pair = meet();
    if (pair.rank == 0) {
        borrow(pair.cpus[1]);
        tell(1);
        borrow(pair.cpus[1]);
        MPI_Barrier(MPI_COMM_WORLD);
        borrow(pair.cpus[1]); /* which rank 1 joins late */
        tell(1);
        usleep(100000); /* so that it has stopped polling */
        borrow(pair.cpus[1]);
        tell(1);
        hear(1);
        borrow(pair.cpus[1]);
        kill(pair.processes[1], SIGUSR1);
        hear(1);
        borrow(pair.cpus[1]); /* from MPI_Finalize */
    } else {
        hear(0);
        MPI_Barrier(MPI_COMM_WORLD);
        for (double start = omp_get_wtime(); omp_get_wtime() - start < 0.05;) {
        }
        hear(0);
        hear(0);
        tell(0);
        wait_for_signal();
        tell(0);
    }
    return MPI_Finalize();
}
