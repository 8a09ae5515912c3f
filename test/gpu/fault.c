// A kernel that faults ends the job.
// REQUIRES: cuda
// JOB: one
// FAILS
// RUN: %td-cc --offload-arch=sm_90 %s -o %t
// RUN: ulimit -c 0
// RUN: (%with-double DOUBLE_GPUS=1 %alone %t || echo "status $?") 2>&1 \
// RUN:     | FileCheck %s --check-prefixes=PRINTS,STATUS --implicit-check-not='went on'
// PRINTS-DAG: an illegal memory access
// STATUS: status
#include "driver.h"

int main(void)
{
    int value = 0;
    long nowhere = 1L << 46;
#pragma omp target device(TARGETDART_OFFLOAD) map(tofrom : value) nowait
    value = *(volatile int *)nowhere;
#pragma omp taskwait
    puts("went on");
}
