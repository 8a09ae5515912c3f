// A kernel rounds as the thread that created it does, also on another rank.
// RUN: %td-cc -frounding-math %s -o %t -lm && %mpirun -n 2 %t | FileCheck %s
// CHECK: up is above down
#include "check.h"

#include <fenv.h>

static double third(int mode, double one)
{
    double result = 0;
    fesetround(mode);
#pragma omp target device(TARGETDART_ANY) map(from : result)
    result = one / 3;
    return result;
}

static void compare(void)
{
    puts(third(FE_UPWARD, 1) > third(FE_DOWNWARD, 1) ? "up is above down" : "the mode was lost");
}

int main(void)
{
    run_elsewhere(compare);
}
