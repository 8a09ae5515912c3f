// The OFFLOAD tasks of a rank without an accelerator run on those of other ranks.
// RUN: %td-cc %s -o %t
// DEFINE: %{with} = -n 1 env TD_EMULATE_ACCELERATORS=1
// DEFINE: %{check} = 2>&1 | FileCheck %s --implicit-check-not=warning
// RUN: %mpirun -n 1 %t : %{with} %t %{check}
// RUN: env OMP_TARGET_OFFLOAD=mandatory %mpirun -n 1 %t : %{with} %t %{check}
// RUN: env TD_POLICY=fine %mpirun -n 1 %t : %{with} %t %{check}
// RUN: %mpirun -n 1 %t : -n 1 %t : %{with} %t : %{with} %t %{check}
// There is room for one at a time, so most offers are refused at first.
// RUN: env TD_REMOTE_MEMORY=100K %mpirun -n 1 %t : %{with} %t %{check}
// CHECK: 40 of 40 on accelerators

// They fall back on the CPU if balancing is off, or the other rank refuses them for good.
// RUN: env TD_POLICY=off %mpirun -n 1 %t : %{with} %t %{check} --check-prefix=CPU
// RUN: %mpirun -n 1 %t : %{with} TD_REMOTE_MEMORY=1K %t %{check} --check-prefix=CPU
// RUN: %mpirun -n 1 %t : %{with} TD_EMULATE_MEMORY=1K %t %{check} --check-prefix=CPU
// RUN: %td-cc -DVARIANT=2 %s -o %t.other
// RUN: %mpirun -n 1 %t : %{with} %t.other %{check} --check-prefix=CPU
// CPU: warning: no accelerator found
// CPU: {{^}}0 of 40 on accelerators

// RUN: env OMP_TARGET_OFFLOAD=mandatory not %mpirun -n 1 %t : %{with} %t.other %{check} \
// RUN:     --check-prefix=MANDATORY
// MANDATORY: error: {{.*}} need an accelerator under OMP_TARGET_OFFLOAD=mandatory
#define _GNU_SOURCE
#include "check.h"

#include <pthread.h>
#include <string.h>

#ifndef VARIANT
#define VARIANT 1
#endif

enum { TASKS = 40, N = 16 << 10 };

int main(void)
{
    if (launcher_rank() != 0) {
        return 0;
    }
    static int values[TASKS][N];
    char threads[TASKS][16];
    for (int task = 0; task < TASKS; task++) {
        int *own = values[task];
        char *thread = threads[task];
#pragma omp target device(TARGETDART_OFFLOAD) map(from : own[0 : N], thread[0 : 16]) nowait
        {
            own[N - 1] = VARIANT * task;
            pthread_getname_np(pthread_self(), thread, 16);
        }
    }
#pragma omp taskwait
    int accelerated = 0;
    for (int task = 0; task < TASKS; task++) {
        EXPECT(values[task][N - 1] == task);
        accelerated += strcmp(threads[task], "td-accelerator") == 0;
    }
    fprintf(stderr, "%d of %d on accelerators\n", accelerated, TASKS);
}
