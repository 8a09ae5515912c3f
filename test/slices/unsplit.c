// The summary says what keeps a blocking region from being split.
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 TD_POLICY=scatter %mpirun -n 2 %t 2>&1 | FileCheck %s
#include "check.h"

enum { SIDE = 200, CELLS = SIDE * SIDE };

static int cells[CELLS];

static void descend(int *cell, int depth)
{
    *cell += depth == 0;
    for (int below = 0; below < depth; below++) {
        descend(cell, below);
    }
}

int main(void)
{
    if (launcher_rank() != 0) {
        return 0;
    }
    double tally[2] = {0};
#pragma omp target teams distribute parallel for device(TARGETDART_ANY)
    for (int column = 0; column < SIDE; column++) {
        for (int row = 0; row < SIDE; row++) {
            // CHECK: not split: an iteration writes among {{.*}}: cells at unsplit.c:[[@LINE+1]];
            cells[row * SIDE + column]++;
        }
    }
#pragma omp target teams distribute parallel for device(TARGETDART_ANY)
    for (int i = 0; i < CELLS; i++) {
        // CHECK: not split: an iteration may touch any byte {{.*}}: cells at unsplit.c:[[@LINE+1]];
        cells[opaque(i)]++;
    }
#pragma omp target teams distribute parallel for device(TARGETDART_ANY) map(tally)
    for (int i = 0; i < CELLS; i++) {
#pragma omp atomic
        tally[i % 2] +=
            1; // CHECK: not split: they update shared data atomically: tally at unsplit.c
    }
    // CHECK: not split: they have an `always` clause
#pragma omp target teams distribute parallel for device(TARGETDART_ANY) map(always, tofrom : cells)
    for (int i = 0; i < CELLS; i++) {
        cells[i]++;
    }
#pragma omp target teams distribute parallel for device(TARGETDART_ANY)
    for (int i = 0; i < CELLS; i++) {
        // CHECK: not split: they call a function that {{.*}}: cells at unsplit.c:
        descend(&cells[i], i % 2);
    }
    for (int i = 0; i < CELLS; i++) {
        EXPECT(cells[i] == 4 && tally[i % 2] == CELLS / 2.0);
    }
}
