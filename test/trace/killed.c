// A job that is killed in the middle of a kernel, a wait and a migration leaves a readable trace.
// RUN: %td-cc %s -o %t && rm -f %t.0 %t.1
// RUN: env TD_TRACE=%t.0 not %mpirun -n 2 %t 0 && %digest %t.0 | FileCheck %s
// RUN: env TD_TRACE=%t.1 not %mpirun -n 2 %t 1 && %digest %t.1 | FileCheck %s
//
// CHECK: incomplete
// CHECK: Call rank 1 thread 0: MPI_Recv bytes=0 x1
// CHECK: Kernel rank 0 cpu: occupy_cpu:[[#]] origin=0 trips=0 stay=asked open x1
// CHECK: Kernel rank 1 cpu: main:[[#]] origin=0 trips=0 stay=- open x1
// CHECK: Migration task: rank 0 to rank 1
// CHECK: Stay rank 0: occupy_cpu:[[#]] | asked | 1 |
#include "Inputs/traced.h"

#include <mpi.h>
#include <signal.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int processes[2], state = 0;
    MPI_Allgather(&(int){getpid()}, 1, MPI_INT, processes, 1, MPI_INT, MPI_COMM_WORLD);
    if (launcher_rank() == 1) {
        MPI_Recv(&state, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    occupy_cpu(&state);
#pragma omp target device(TARGETDART_ANY) nowait
    pause();
    await_in_trace(" K r0d0t0 ");
    await_in_trace(" K r1d0t0 ");
    await_in_trace(" St r0 ");
    await_in_trace("MPI_Recv");
    // A whole batch after the one that named the call:
    td_advance(1);
    await_in_trace("td_advance");
    kill(processes[atoi(argv[1])], SIGKILL);
    pause();
}
