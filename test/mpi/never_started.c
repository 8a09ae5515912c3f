// A program that could call MPI_Init but does not is told why its tasks stayed.
// RUN: %td-cc %s -o %t && %mpirun -n 2 %t 2>&1 | FileCheck %s
// CHECK: warning: no task could leave this rank: {{.*}} refers to MPI_Init, but never called it
//
// So is one whose launcher does not suit its MPI.
// RUN: env SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0 %alone %t start 2>&1 | FileCheck %s --check-prefix=ALONE
// RUN: %if other-mpi %{ %other-mpirun -n 2 %t start 2>&1 | FileCheck %s --check-prefix=ALONE %}
// ALONE: warning: the launcher has started several processes, but MPI sees each as a job of its own
#include <mpi.h>

int main(int argc, char **argv)
{
    if (argc > 1) {
        MPI_Init(&argc, &argv);
    }
#pragma omp target device(TARGETDART_ANY)
    {
    }
    return argc > 1 ? MPI_Finalize() : 0;
}
