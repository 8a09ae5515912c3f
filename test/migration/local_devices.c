// Tasks on the _LOCAL devices and on TARGETDART_DEVICE(n) never leave their rank.
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 %mpirun -n 2 %t 2>&1 | FileCheck %s
// RUN: env TD_SUMMARY=1 TD_EMULATE_ACCELERATORS=1 %mpirun -n 2 %t 2>&1 | FileCheck %s
// CHECK-DAG: rank 0: created=41 run=41 sent=0
// CHECK-DAG: rank 0: 40 tasks could not move: they name a _LOCAL device
#include "check.h"

static int ran_on[40];

static void create_tasks(void)
{
    const int devices[] = {TARGETDART_ANY_LOCAL, TARGETDART_CPU_LOCAL, TARGETDART_OFFLOAD_LOCAL,
                           TARGETDART_DEVICE(0)};
    for (int task = 0; task < 40; task++) {
#pragma omp target device(devices[task % 4]) map(from : ran_on[task : 1]) nowait
        ran_on[task] = 100 + launcher_rank();
    }
}

int main(void)
{
    run_tempted(create_tasks);
    for (int task = 0; launcher_rank() == 0 && task < 40; task++) {
        EXPECT(ran_on[task] == 100);
    }
}
