// A program that could call MPI_Init but does not is told why its tasks stayed.
// RUN: %td-cc %s -o %t && %mpirun -n 2 %t 2>&1 | FileCheck %s
// CHECK: warning: no task could leave this rank: {{.*}} refers to MPI_Init, but never called it
#include <mpi.h>

int main(int argc, char **argv)
{
    if (argc > 1) {
        MPI_Init(&argc, &argv);
    }
#pragma omp target device(TARGETDART_ANY)
    {
    }
}
