// Under TD_DEFAULT_DEVICE, devices that a program names without counting keep their data apart.
// RUN: %td-cc %s -o %t
// RUN: env TD_DEFAULT_DEVICE=any TD_SUMMARY=1 %alone %t 2>&1 | FileCheck %s --implicit-check-not=warning
// CHECK: warning: device 1 is LLVM's, and its regions are not balanced
// CHECK: created=1 run=1
#include "check.h"

int main(void)
{
    int value = 0;
    for (int device = 0; device < 3; device++) {
#pragma omp target enter data map(to : value) device(device)
#pragma omp target map(value) device(device)
        value += 1 + device;
    }
    EXPECT(value == 0);
    for (int device = 0; device < 3; device++) {
#pragma omp target exit data map(from : value) device(device)
        EXPECT(value == 1 + device);
    }
}
