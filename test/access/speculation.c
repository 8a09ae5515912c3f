// The optimiser is not told that all of a large array is there, since a window may leave some out.
// RUN: %td-cc --offload-device-only -S -emit-llvm %s -o - \
// RUN:     | FileCheck %s --implicit-check-not="dereferenceable(400000)"
// CHECK: dereferenceable(40)
static int small[10], large[100000];

void fill(int border)
{
#pragma omp target teams distribute parallel for
    for (int i = 2; i < 100000; i++) {
        large[i] = i < border ? large[1] : small[i % 10];
    }
}
