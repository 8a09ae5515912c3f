// A million ranges can be mapped, used and unmapped, each in a scattered order.
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 %alone %t 2>&1 | FileCheck %s
// CHECK: created=10000 run=10000
#include "check.h"

enum { RANGES = 1000000, USED_EVERY = 100 };

/* The first two cells of each row are a range. */
static int rows[RANGES][3];

/* A permutation, for a stride that shares no factor with RANGES. */
static int shuffled(int index, long stride)
{
    return (int)(index * stride % RANGES);
}

int main(void)
{
    for (int i = 0; i < RANGES; i++) {
        int index = shuffled(i, 7919), *row = rows[index];
        row[0] = index;
#pragma omp target enter data device(TARGETDART_ANY) map(to : row[0 : 2])
        row[0] = -1;
    }
    for (int i = 0; i < RANGES; i++) {
        int *row = rows[i];
        EXPECT(omp_target_is_present(row + 1, TARGETDART_ANY));
        if (i % USED_EVERY == 0) {
#pragma omp target device(TARGETDART_ANY) nowait
            row[1] = row[0] + 1;
        }
    }
#pragma omp taskwait
    for (int i = 0; i < RANGES; i++) {
        int index = shuffled(i, 104729), *row = rows[index];
#pragma omp target exit data device(TARGETDART_ANY) map(from : row[0 : 2])
        EXPECT(row[0] == index && row[1] == (index % USED_EVERY == 0 ? index + 1 : 0));
        EXPECT(!omp_target_is_present(row, TARGETDART_ANY));
    }
}
