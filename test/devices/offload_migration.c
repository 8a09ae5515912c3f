// OFFLOAD tasks move to the accelerators of other ranks, and never to a rank without one.
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 TD_EXECUTORS_PER_DEVICE=1 %mpirun \
// RUN:     -n 1 env TD_EMULATE_ACCELERATORS=1 %t : -n 1 %t : -n 1 env TD_EMULATE_ACCELERATORS=1 %t \
// RUN:     2>&1 | FileCheck %s
// RUN: env TD_SUMMARY=1 TD_EXECUTORS_PER_DEVICE=1 SKIP_FINE_GRAINED_SCHEDULING=1 %mpirun \
// RUN:     -n 1 %t : -n 1 %t : -n 1 env TD_EMULATE_ACCELERATORS=1 %t 2>&1 | FileCheck %s
// CHECK-DAG: rank 1: created=0 run=0
// CHECK-DAG: rank 2: created=0 run=10 {{.*}} run_on_cpu=0 run_on_accelerators=10
#include "check.h"

int main(void)
{
    if (launcher_rank() != 0) {
        return 0;
    }
    int opened = 0, ran_on[10];
    long flag = (long)&opened;
#pragma omp target device(TARGETDART_DEVICE(0)) nowait
    await_flag(flag, 1);
#pragma omp taskgroup
    for (int task = 0; task < 10; task++) {
#pragma omp target device(TARGETDART_OFFLOAD) map(from : ran_on[task : 1]) nowait
        ran_on[task] = launcher_rank();
    }
    set_flag(flag, 1);
#pragma omp taskwait
    for (int task = 0; task < 10; task++) {
        EXPECT(ran_on[task] == 2);
    }
}
