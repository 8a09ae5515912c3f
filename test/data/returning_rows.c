// Rows that the host has read before return with the result: it gets them while their rank is
// stopped.
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 TD_POLICY=scatter %mpirun -n 2 %t 2>&1 | FileCheck %s
// RUN: env TD_SUMMARY=1 TD_POLICY=scatter TD_EMULATE_ACCELERATORS=1 %mpirun -n 2 %t 2>&1 \
// RUN:     | FileCheck %s
// CHECK: rank 0: created=5 run=0 sent=5 received=0 bytes_sent=1048576 bytes_received=20480
#include "check.h"

#include <mpi.h>
#include <signal.h>

enum { STEPS = 5, SIDE = 512 };

static int grid[SIDE][SIDE];

static void solve(pid_t other)
{
#pragma omp target enter data device(TARGETDART_ANY) map(to : grid)
    for (int step = 1; step <= STEPS; step++) {
#pragma omp target device(TARGETDART_ANY) nowait
        for (int i = 0; i < SIDE * SIDE; i++) {
            grid[i / SIDE][i % SIDE] += i;
        }
#pragma omp taskwait
        kill(other, step > 1 ? SIGSTOP : 0);
#pragma omp target update device(TARGETDART_ANY) from(grid[SIDE - 2 : 1])
#pragma omp target update device(TARGETDART_ANY) from(grid[1 : 1])
        kill(other, SIGCONT);
        EXPECT(grid[1][3] == step * (SIDE + 3) && grid[SIDE - 2][0] == step * (SIDE - 2) * SIDE);
    }
#pragma omp target exit data device(TARGETDART_ANY) map(delete : grid)
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int other = getpid();
    MPI_Bcast(&other, 1, MPI_INT, 1, MPI_COMM_WORLD);
    if (launcher_rank() == 0) {
        solve(other);
    }
    return MPI_Finalize();
}
