// A region without nowait returns with its results, wherever it ran.
// RUN: %td-cc %s -o %t
// RUN: %mpirun -n 2 %t | FileCheck %s
// CHECK: 1024 on rank 1
#include "check.h"

static void run_regions(void)
{
    int value = 1, ran_on = -1;
    for (int step = 0; step < 10; step++) {
#pragma omp target device(TARGETDART_ANY) map(tofrom : value) map(from : ran_on)
        {
            value *= 2;
            ran_on = launcher_rank();
        }
        EXPECT(value == 2 << step);
    }
    printf("%d on rank %d\n", value, ran_on);
}

int main(void)
{
    run_elsewhere(run_regions);
}
