// Ranks that spin in MPI lend no cores, and the summary names the setting to change.
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 TD_MPI_WAIT=spin %two-ranks %t 2>&1 | FileCheck %s
// CHECK: nothing moved: {{.*}} since TD_MPI_WAIT is spin; to change it, unset TD_MPI_WAIT
#include "check.h"

#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (launcher_rank() == 0) {
#pragma omp target teams distribute parallel for device(TARGETDART_ANY)
        for (int i = 0; i < 100; i++) {
            usleep(3000);
        }
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
