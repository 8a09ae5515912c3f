// The CPU takes its own device's tasks, then CPU tasks, then ANY tasks; local before migratable.
// RUN: %td-cc %s -o %t && env OMP_NUM_THREADS=1 %alone %t | FileCheck %s
// CHECK: order: 4 3 2 1 0
#include "check.h"

static void create_tasks(void)
{
    const int devices[] = {TARGETDART_ANY, TARGETDART_ANY_LOCAL, TARGETDART_CPU,
                           TARGETDART_CPU_LOCAL, TARGETDART_DEVICE(0)};
    printf("order:");
    for (int task = 0; task < 5; task++) {
#pragma omp target device(devices[task]) nowait
        printf(" %d", task);
    }
}

int main(void)
{
    run_tempted(create_tasks);
    puts("");
}
