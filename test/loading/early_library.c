// A library with offload code that does not need the plugin may be initialised before it.
// REQUIRES: libomptarget
// RUN: clang %openmp -fopenmp-targets=x86_64-pc-linux-gnu -DLIBRARY -shared -fPIC %s -o %t.so
// RUN: %td-cc %s %t.so -o %t && %alone %t | FileCheck %s
// CHECK: each element once
#pragma omp begin declare target
void add_one(int *values, int count);
#pragma omp end declare target

#ifdef LIBRARY
void add_one(int *values, int count)
{
#pragma omp distribute
    for (int i = 0; i < count; i++) {
        values[i]++;
    }
}
#else
#include "check.h"

enum { COUNT = 64 };

int main(void)
{
    int values[COUNT] = {0};
#pragma omp target teams num_teams(8) device(TARGETDART_ANY) map(values)
    add_one(values, COUNT);
    for (int i = 0; i < COUNT; i++) {
        EXPECT(values[i] == 1);
    }
    puts("each element once");
}
#endif
