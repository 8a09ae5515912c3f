// TD_EMULATE_SPEED stretches a kernel. Only the lower bound is checked, which no load can break.
// RUN: %td-cc %s -o %t
// RUN: env TD_EMULATE_ACCELERATORS=1 TD_EMULATE_SPEED=0.05 %alone %t | FileCheck %s
// CHECK: at least 20 times as long

// RUN: env TD_EMULATE_SPEED=0 not %alone %t 2>&1 | FileCheck %s --check-prefix=BAD
// RUN: env TD_EMULATE_SPEED=1.5 not %alone %t 2>&1 | FileCheck %s --check-prefix=BAD
// RUN: env TD_EMULATE_SPEED=0,5 not %alone %t 2>&1 | FileCheck %s --check-prefix=BAD
// RUN: env TD_EMULATE_SPEED=10 not %alone %t 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: error: TD_EMULATE_SPEED cannot be "{{.*}}"; it takes a number from 0.001 to 1
#include "check.h"

int main(void)
{
    double start = omp_get_wtime();
#pragma omp target device(TARGETDART_OFFLOAD)
    usleep(20000);
    EXPECT(omp_get_wtime() - start >= 20 * 0.02);
    puts("at least 20 times as long");
}
