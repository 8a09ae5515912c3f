// Code that is not optimised computes unused values, and must not find garbage in their operands.
// RUN: %td-cc -O0 -Wno-unused %s -o %t
// RUN: env TD_SUMMARY=1 TD_POLICY=scatter %mpirun -n 2 %t 2>&1 | FileCheck %s
// CHECK: rank 0: split=1
#include "check.h"

enum { LENGTH = 5000 };

static long divisors[LENGTH], places[LENGTH], out[LENGTH];

int main(void)
{
    if (launcher_rank() != 0) {
        return 0;
    }
    for (int i = 0; i < LENGTH; i++) {
        divisors[i] = 1;
    }
#pragma omp target teams distribute parallel for device(TARGETDART_ANY)
    for (int i = 0; i < LENGTH; i++) {
        /* A poisoned number is -1. */
        long quotient = i / (divisors[i] + 1);       // NOLINT(clang-diagnostic-unused-variable)
        long far = divisors[places[i] * (1L << 50)]; // NOLINT(clang-diagnostic-unused-variable)
        out[i] = i;
    }
    EXPECT(out[LENGTH - 1] == LENGTH - 1);
}
