// A kernel on an executor has the stack that `ulimit -s` or OMP_STACKSIZE would give it on LLVM's
// host device.
// UNSUPPORTED: sanitizer
// RUN: %td-cc %s -o %t
// RUN: env OMP_STACKSIZE=160M %alone %t | FileCheck %s
// RUN: (ulimit -S -s 160000 && %alone %t) | FileCheck %s
// RUN: (ulimit -S -s hard && %alone %t) | FileCheck %s
// CHECK: pages=32768
#include "check.h"

enum { PAGE = 4096, SIZE = 128 << 20 };

__attribute__((noinline)) static int count_pages(void)
{
    volatile char frame[SIZE];
    int pages = 0;
    for (int i = SIZE - PAGE; i >= 0; i -= PAGE) {
        frame[i] = 1;
        pages += frame[i];
    }
    return pages;
}

int main(void)
{
    int pages = 0;
#pragma omp target device(TARGETDART_ANY) map(pages) nowait
    pages = count_pages();
#pragma omp taskwait
    printf("pages=%d\n", pages);
}
