// Another rank's GPU keeps a patch between steps, and only the rows that are updated cross to it.
// REQUIRES: cuda
// RUN: %td-cc --offload-arch=sm_90 %s -o %t
// Without pinned memory, a copy is not cut into parts.
// RUN: %with-double DOUBLE_LOG=1 DOUBLE_FAIL=cuMemHostAlloc \
// RUN:     %mpirun -n 1 %t : -n 1 env DOUBLE_GPUS=1 %t 2>&1 | grep -e copies -e launches \
// RUN:     | FileCheck %s --implicit-check-not=copies --implicit-check-not=launches
// CHECK: rank 1 device 0 copies in 64 KiB
// CHECK-NEXT: copies in 960 KiB
// CHECK-NEXT: rank 1 device 0 launches
// CHECK-NEXT: copies out 64 KiB
// CHECK-NEXT: copies in 64 KiB
// CHECK-NEXT: launches
// CHECK-NEXT: copies out 64 KiB
// CHECK-NEXT: copies in 64 KiB
// CHECK-NEXT: launches
// CHECK-NEXT: copies out 64 KiB
// CHECK-NEXT: copies out 896 KiB
#include "check.h"

#include <mpi.h>

enum { STEPS = 3, ROWS = 16, COLUMNS = 16384 };

static int patch[ROWS][COLUMNS];

static void solve(void)
{
#pragma omp target enter data device(TARGETDART_OFFLOAD) map(to : patch)
    for (int step = 1; step <= STEPS; step++) {
        patch[0][5] = step;
#pragma omp target update device(TARGETDART_OFFLOAD) to(patch[0 : 1])
#pragma omp target device(TARGETDART_OFFLOAD) nowait
        for (int i = COLUMNS; i < ROWS * COLUMNS; i++) {
            patch[i / COLUMNS][i % COLUMNS] += patch[0][i % COLUMNS];
        }
#pragma omp taskwait
#pragma omp target update device(TARGETDART_OFFLOAD) from(patch[ROWS - 1 : 1])
        EXPECT(patch[ROWS - 1][5] == step * (step + 1) / 2);
    }
#pragma omp target exit data device(TARGETDART_OFFLOAD) map(from : patch)
    EXPECT(patch[7][5] == STEPS * (STEPS + 1) / 2);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (launcher_rank() == 0) {
        solve();
    }
    return MPI_Finalize();
}
