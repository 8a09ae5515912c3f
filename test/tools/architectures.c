// Kernels that were compiled for different CPU architectures end up in one image.
// UNSUPPORTED: manager
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %td-cc -march=x86-64-v2 -mtune=native -DNAME=ours -c %s -o ours.o
// RUN: %td-cc -DNAME=first -DIS_MAIN -c %s -o main.o
// RUN: clang %openmp -fopenmp-targets=x86_64-unknown-linux-gnu \
// RUN:     -Xopenmp-target -march=nehalem -DNAME=stock -c %s -o stock.o
// RUN: %td-cc main.o stock.o ours.o -o loose && %alone ./loose | FileCheck %s
// CHECK: SSE4.2 in kernels: 0 1 1

// So do those of archives, and of objects that hold bitcode or several files.
// RUN: llvm-ar rcs stock.a stock.o
// RUN: %td-cc main.o ours.o stock.a -o lazy && %alone ./lazy | FileCheck %s
// RUN: mkdir a,b && env TMPDIR=a,b %td-cc main.o ours.o -L. \
// RUN:     -Wl,--whole-archive,-l,:stock.a,--no-whole-archive -o whole
// RUN: %alone ./whole | FileCheck %s
// RUN: ld -r stock.o ours.o main.o -o all.o
// RUN: %td-cc all.o -o merged && %alone ./merged | FileCheck %s
// RUN: clang %openmp -fopenmp-targets=x86_64-pc-linux-gnu -march=nehalem -flto \
// RUN:     -DNAME=stock -c %s -o bitcode.o
// RUN: %td-cc -flto main.o ours.o bitcode.o -o bitcode && %alone ./bitcode | FileCheck %s

// No object has device code, and plain clang links.
// RUN: %td-cc -march=core2 -DNAME=first -DIS_MAIN -c %s -o main.o
// RUN: llvm-ar rcs libkernels.a main.o ours.o
// RUN: %td-cc -march=nehalem -DNAME=stock -c %s -o stock.o && llvm-ar rs libkernels.a stock.o
// RUN: clang -L. -lkernels $(targetdart-cc --showme:link) -o archived
// RUN: %alone ./archived | FileCheck %s
#include <omp.h>
#include <stdio.h>

#ifndef NAME
#define NAME first
#endif
#ifdef __SSE4_2__
#define HAS_SSE4_2 1
#else
#define HAS_SSE4_2 0
#endif

int NAME(void)
{
    int answer = -1;
#pragma omp target map(from : answer)
    answer = omp_is_initial_device() ? -1 : HAS_SSE4_2;
    return answer;
}

#ifdef IS_MAIN
int ours(void);
int stock(void);

int main(void)
{
    printf("SSE4.2 in kernels: %d %d %d\n", first(), ours(), stock());
}
#endif
