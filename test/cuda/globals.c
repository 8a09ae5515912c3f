// A `declare target` variable lives in the module that each device has loaded.
// REQUIRES: cuda
// RUN: %make-double
// RUN: %td-cc --offload-arch=sm_90 %s -o %t
// RUN: %with-double DOUBLE_DEVICES=90,90 %alone %t 2>&1 | FileCheck %s --implicit-check-not=error
// CHECK: device 0 copies in 8 KiB
// CHECK: device 1 copies in 8 KiB
// CHECK: device 0 launches
// CHECK: device 0 copies out 8 KiB
// CHECK-NEXT: DEVICE(0) holds 10
// CHECK: device 1 launches
// CHECK: device 1 copies out 8 KiB
// CHECK-NEXT: DEVICE(1) holds 11
#include <stdio.h>

int table[2048];
#pragma omp declare target(table)

int main(void)
{
    for (int n = 0; n < 2; n++) {
        table[2047] = 10 + n;
#pragma omp target update device(TARGETDART_DEVICE(n)) to(table)
    }
    for (int n = 0; n < 2; n++) {
#pragma omp target device(TARGETDART_DEVICE(n))
        table[0]++;
        table[2047] = 0;
#pragma omp target update device(TARGETDART_DEVICE(n)) from(table)
        fprintf(stderr, "DEVICE(%d) holds %d\n", n, table[2047]);
    }
}
