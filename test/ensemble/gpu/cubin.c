// The GPU's code is whole, LLVM launches it as it must be, and the binary also runs without a GPU.
// RUN: rm -rf %t.cuda && %S/Inputs/keep-code %cuda %t.cuda
// RUN: %td-cc --ensemble -fopenmp --offload-arch=sm_90 -c %s -o %t.o
// RUN: %td-cc --ensemble -fopenmp --offload-arch=sm_90 --cuda-path=%t.cuda %t.o -lm -o %t 2>&1 | count 0
// RUN: %S/Inputs/inspect %t.cuda

// Arithmetic rounds as on the CPU.
// RUN: sed -n '/^\.func.* polynomial($/,/^}/p' %t.cuda/ptx | FileCheck %s --check-prefix=ROUNDED
// ROUNDED: mul.rn.f64
// ROUNDED: add.rn.f64

// RUN: %alone %t -t 2 -- 5 | grep -x 'the sum of 5 on the CPU is 38.64'

// The double cannot run the kernel. It shows the stack's size, the RPC's ports, the arena
// and the teams.
// RUN: echo '{1..9}' > %t.txt
// RUN: (%with-double DOUBLE_GPUS=1 DOUBLE_LOG=1 DOUBLE_KERNELS=0 %alone %t -f %t.txt --device offload \
// RUN:     -n 9 -t 1024 2>&1 || true) | FileCheck %s --check-prefix=LAUNCH
// LAUNCH: sets limit 0 to 16384
// LAUNCH: pins 8288 KiB
// LAUNCH: allocates 90{{[0-9][0-9][0-9][0-9]}} KiB
// LAUNCH: launches __omp_offloading_{{.*}} teams=9 threads=1024
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __NVPTX__
#define PLACE "GPU"
#else
#define PLACE "CPU"
#endif

static __attribute__((noinline)) double polynomial(double x)
{
    return x * x + 1.5;
}

static __attribute__((noinline)) void report(int count, double sum)
{
    printf("the sum of %d on the " PLACE " is %.2f\n", count, sum);
}

int main(int argc, char **argv)
{
    int count = atoi(argv[argc - 1]);
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < count; i++) {
        sum += polynomial(i) + sin(i);
    }
    report(count, sum);
}
