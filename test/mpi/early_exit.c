// A rank that exits without MPI_Finalize ends the job. If all ranks exit with 0,
// their pending tasks finish and the job succeeds.
// MPI frees nothing unless it is finalised.
// RUN: export LSAN_OPTIONS=detect_leaks=0
// RUN: %td-cc %s -o %t
// RUN: %S/Inputs/fails %mpirun -n 2 %t
// RUN: env TD_POLICY=scatter %mpirun -n 2 %t all | FileCheck %s
// CHECK-COUNT-20: task ran
#include "check.h"

#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int task = 0; argc > 1 && task < 10; task++) {
#pragma omp target device(TARGETDART_ANY) nowait
        puts("task ran");
    }
    if (argc > 1) {
        exit(0);
    }
    if (launcher_rank() == 1) {
        usleep(20000);
        exit(5);
    }
    for (int task = 0; task < 1000; task++) {
#pragma omp target device(TARGETDART_ANY) nowait
        usleep(1000);
    }
#pragma omp taskwait
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
