// Where libomp is not as expected, and on request, regions are ordinary tasks.
// With a tool such as Archer, libomp aborts if a worker of a team waits for dependences.
// UNSUPPORTED: tsan
// RUN: %td-cc %s -o %t
// RUN: env TD_NOWAIT=task TD_POLICY=scatter %mpirun -n 2 %t 2>&1 \
// RUN:     | FileCheck %s --check-prefixes=CHECK,MOVED --implicit-check-not=warning
// RUN: env KMP_TASK_STEALING_CONSTRAINT=0 %alone %t 2>&1 | FileCheck %s --check-prefixes=CHECK,WHY
// RUN: env KMP_TASKING=0 %alone %t 2>&1 | FileCheck %s --check-prefixes=CHECK,WHY
// WHY: warning: each `nowait` region keeps a thread waiting, as under TD_NOWAIT=task: KMP_TASK
// CHECK: value=80
// MOVED-SAME: moved=1
//
// RUN: for test in depend waits random_programs; do %td-cc %S/$test.c -o %t.$test || exit; done
// RUN: export TD_NOWAIT=task
// RUN: for threads in 1 3; do %alone %t.depend $threads && %alone %t.waits $threads || exit; done
// RUN: env OMP_NUM_THREADS=2 %alone %t.random_programs 1 100
#include "check.h"

int main(void)
{
    int value = 0, moved = 0, home = getpid();
    if (launcher_rank() > 0) {
        return 0;
    }
    for (int i = 0; i < 40; i++) {
#pragma omp target device(TARGETDART_ANY) map(value, moved) nowait depend(inout : value)
        {
            value++;
            moved |= getpid() != home;
        }
#pragma omp task shared(value) depend(inout : value)
        value++;
    }
#pragma omp taskwait
    printf("value=%d moved=%d\n", value, moved);
}
