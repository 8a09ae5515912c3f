// The summary gives the imbalance that the job would have had, and the one that it had.
// RUN: %td-cc %s -o %t
// Rank 0 creates all tasks:
// RUN: env TD_SUMMARY=1 TD_POLICY=off %mpirun -n 2 %t 2>&1 | FileCheck %s --check-prefix=ONE
// ONE: rank 0: ranks=2 imbalance_before=100.0% imbalance_after=100.0%
// Scattered, they run on the two other ranks. Only rank 0 needs the setting:
// RUN: env TD_POLICY=scatter %mpirun -n 1 env TD_SUMMARY=1 %t : -n 2 %t 2>&1 | FileCheck %s --check-prefix=TWO
// TWO: rank 0: ranks=3 imbalance_before=100.0% imbalance_after={{[5-9][0-9]\.[0-9]}}%
// RUN: env TD_SUMMARY=1 %mpirun -n 2 %t idle 2>&1 | FileCheck %s --check-prefix=IDLE
// IDLE: rank 0: ranks=2 imbalance_before=nan imbalance_after=nan
// RUN: env TD_SUMMARY=1 %alone %t 2>&1 | FileCheck %s --check-prefix=ALONE --implicit-check-not=imbalance
// ALONE: created=20 run=20
#include "check.h"

#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int task = 0; task < 20 && argc == 1 && launcher_rank() == 0; task++) {
#pragma omp target device(TARGETDART_ANY) nowait
        usleep(2000);
    }
#pragma omp taskwait
    return MPI_Finalize();
}
