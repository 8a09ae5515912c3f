// The busy rank changes from phase to phase, so each rank lends and borrows in turn.
// RUN: %td-cc %s -o %t
// RUN: %mpirun -n 3 %t | FileCheck %s
// CHECK-COUNT-3: all phases moved
#include "check.h"

#include <mpi.h>

enum { TASKS = 12, LENGTH = 2000 };

static void run_phase(int phase)
{
    static int shared[LENGTH];
    int sums[TASKS], ran_on[TASKS], state = 0;
    for (int i = 0; i < LENGTH; i++) {
        shared[i] = phase; // The same address as in earlier phases, with new content.
    }
    occupy_cpu(&state);
#pragma omp taskgroup
    for (int task = 0; task < TASKS; task++) {
#pragma omp target device(TARGETDART_ANY) nowait map(to : shared)                                  \
    map(from : sums[task : 1], ran_on[task : 1])
        {
            sums[task] = shared[task] + shared[LENGTH - 1];
            ran_on[task] = launcher_rank();
        }
    }
    release_cpu(&state);
    for (int task = 0; task < TASKS; task++) {
        EXPECT(sums[task] == 2 * phase && ran_on[task] != launcher_rank());
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int phase = 0; phase < 30; phase++) {
        if (phase % 3 == launcher_rank()) {
            run_phase(phase);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    puts("all phases moved");
    return MPI_Finalize();
}
