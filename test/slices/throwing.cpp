// A library call that C++ takes to be able to throw does not keep a loop from being split.
// RUN: %td-cxx %s -o %t
// RUN: env TD_SUMMARY=1 TD_POLICY=scatter %mpirun -n 2 %t 2>&1 \
// RUN:     | FileCheck %s --implicit-check-not='not split'
// CHECK: split=1 shards=
#include "check.h"

#include <unistd.h>

int main()
{
    constexpr int count = 200;
    int cells[count] = {};
#pragma omp target teams distribute parallel for device(TARGETDART_ANY)
    for (int i = 0; i < count; i++) {
        usleep(10);
        cells[i] = i;
    }
    for (int i = 0; i < count; i++) {
        EXPECT(cells[i] == i);
    }
}
