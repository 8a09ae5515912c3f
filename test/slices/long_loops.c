// Bounds and strides do not overflow at the ends of an index type.
// RUN: %td-cc %s -o %t
// RUN: env TD_DEFAULT_DEVICE=cpu TD_POLICY=scatter TD_SUMMARY=1 %alone %t 2>&1 | FileCheck %s
// CHECK: sliced=3
#include "check.h"

#include <limits.h>

/* The compiler turns each slice's loop into a subtraction. */
int main(void)
{
    unsigned long count = 0;
#pragma omp target teams distribute parallel for reduction(+ : count)
    for (int i = 0; i < INT_MAX; i++) {
        count++;
    }
    EXPECT(count == INT_MAX);
#pragma omp target teams distribute reduction(+ : count)
    for (unsigned i = 0; i < UINT_MAX; i++) {
        count--;
    }
    EXPECT(count == (unsigned long)INT_MAX - UINT_MAX);
    count = 0;
#pragma omp target teams loop reduction(+ : count)
    for (long i = 0; i < 1L << 36; i++) {
        count++;
    }
    EXPECT(count == 1L << 36);
}
