// Ranks that run different builds never run each other's kernels.
// RUN: %td-cc -DVALUE=1 %s -o %t.1 && %td-cc -DVALUE=2 %s -o %t.2
// RUN: %mpirun -n 1 %t.1 : -n 1 %t.2 | FileCheck %s
// CHECK: sum 10
#include "check.h"

#ifndef VALUE
#define VALUE 1
#endif

static int values[10];

static void create_tasks(void)
{
    for (int task = 0; task < 10; task++) {
#pragma omp target device(TARGETDART_ANY) map(from : values[task : 1]) nowait
        values[task] = VALUE;
    }
}

int main(void)
{
    run_tempted(create_tasks);
    int sum = 0;
    for (int task = 0; task < 10; task++) {
        sum += values[task];
    }
    if (launcher_rank() == 0) {
        printf("sum %d\n", sum);
    }
}
