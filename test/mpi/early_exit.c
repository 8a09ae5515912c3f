// A rank that exits without MPI_Finalize does not wait for the others, and the job ends.
// RUN: %td-cc %s -o %t
// RUN: %mpirun -n 2 %t && exit 1 || test $? != 124
#include "check.h"

#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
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
