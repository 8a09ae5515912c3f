// A mutable device variable keeps its module's tasks on their rank. A constant one does not.
// RUN: %td-cc %s -o %t && env TD_SUMMARY=1 %mpirun -n 2 %t 2>&1 | FileCheck %s -DNAME=factor
// RUN: env TD_EMULATE_ACCELERATORS=1 %mpirun -n 2 %t
// RUN: %td-cc -DHIDDEN %s -o %t && env TD_SUMMARY=1 %mpirun -n 2 %t 2>&1 | FileCheck %s -DNAME=calls
// CHECK: rank 0: 10 tasks could not move: their module has a device variable that is not const: {{.*}}[[NAME]]
// RUN: %td-cc -DCONSTANT %s -o %t && %mpirun -n 2 %t
#include "check.h"

#pragma omp begin declare target
#if defined(CONSTANT)
const int factors[2] = {3, 3};
static int scale(int value)
{
    return factors[value % 2] * value;
}
#elif defined(HIDDEN)
static int scale(int value)
{
    static int calls;
    return 2 * value + calls++;
}
#else
int factor = 1;
static int scale(int value)
{
    return factor * value;
}
#endif
#pragma omp end declare target

static int results[10];

static void create_tasks(void)
{
#if !defined(CONSTANT) && !defined(HIDDEN)
    factor = 3;
#pragma omp target update device(TARGETDART_ANY) to(factor)
    factor = 4;
#endif
    for (int task = 0; task < 10; task++) {
#pragma omp target device(TARGETDART_ANY) map(from : results[task : 1]) nowait
        results[task] = scale(task);
    }
}

int main(void)
{
#ifdef CONSTANT
    run_elsewhere(create_tasks);
#else
    run_tempted(create_tasks);
#endif
    for (int task = 0; launcher_rank() == 0 && task < 10; task++) {
        EXPECT(results[task] == 3 * task);
    }
}
