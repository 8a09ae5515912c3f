// A constant `declare target` variable is present, so pointers into it are translated.
// RUN: %td-cc %s -o %t && %alone %t
// RUN: env TD_POLICY=scatter TD_EMULATE_ACCELERATORS=2 %mpirun -n 2 %t
// RUN: env TD_POLICY=scatter TD_SUMMARY=1 %mpirun -n 2 %t 2>&1 | FileCheck %s
// CHECK: rank 0: created=3 run=[[#]] sent=3
// RUN: %td-cc --no-access-pass %s -o %t && env TD_EMULATE_ACCELERATORS=1 %alone %t
// RUN: %td-cc -DDEVICE=0 %s -o %t && %alone %t
#include "check.h"

#ifndef DEVICE
#define DEVICE TARGETDART_ANY
#endif

#pragma omp begin declare target
const int weights[2][3] = {{1, 2, 3}, {4, 5, 6}};
#pragma omp end declare target

int main(void)
{
    int sum = 0;
    for (int order = 0; order < 2; order++) {
        const int *row = weights[order];
#pragma omp target device(DEVICE) map(tofrom : sum)
        sum += row[0] + row[2];
    }
    const int *last = weights[1];
#pragma omp target device(DEVICE) map(tofrom : sum) map(present, to : last[ : 3])
    sum += last[1] + weights[0][sum % 3];
    EXPECT(omp_target_is_present(weights, DEVICE));
    EXPECT(sum == 4 + 10 + 5 + 3);
}
