// The heap stays flat while regions on an accelerator map ever new sizes.
// A sanitizer has a heap of its own.
// UNSUPPORTED: sanitizer
// RUN: %td-cc %s -o %t
// RUN: env TD_EMULATE_ACCELERATORS=1 TD_SUMMARY=1 %alone %t 2>&1 | FileCheck %s
// CHECK: run_on_accelerators=4096
#include "check.h"

#include <malloc.h>

// A block for each size would take 18 MiB.
enum { SIZES = 4096, FIRST = 64, MOST_GROWTH = 1 << 20 };

int main(void)
{
    static char bytes[SIZES];
    size_t before = 0;
    for (int size = 1; size <= SIZES; size++) {
#pragma omp target device(TARGETDART_OFFLOAD) map(tofrom : bytes[0 : size])
        bytes[size - 1] = 1;
        EXPECT(bytes[size - 1] == 1);
        before = size == FIRST ? mallinfo2().uordblks : before;
    }
    EXPECT(mallinfo2().uordblks < before + MOST_GROWTH);
}
