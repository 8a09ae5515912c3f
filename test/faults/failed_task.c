// A task that fails on another rank is reported by its own, with its line and where it ran.
// REQUIRES: cuda
// RUN: %td-cc --offload-arch=sm_80 %s -o %t
// RUN: not %mpirun -n 1 %t : -n 1 %with-double DOUBLE_GPUS=1 DOUBLE_CAPABILITIES=80 DOUBLE_FAIL=cuMemcpyDtoHAsync_v2 \
// RUN:     %t 2>&1 | FileCheck %s --implicit-check-not="went on"
#include "check.h"

int main(void)
{
    static char bytes[2 << 20];
    if (launcher_rank() == 0) {
        // CHECK: rank 0: error: {{.*}}failed_task.c:[[#@LINE + 2]]: the target region with 2097152
        // CHECK-SAME: failed on accelerator 0 of rank 1: a device operation failed
#pragma omp target device(TARGETDART_OFFLOAD) map(tofrom : bytes)
        bytes[0]++;
        puts("went on");
    }
}
