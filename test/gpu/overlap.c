// One large copy keeps the GPU's engine busy while the next part is staged, in both directions. A
// blocking region on resident data then calls the driver no more often than LLVM does.
// REQUIRES: cuda
// JOB: one
// RUN: %td-cc --offload-arch=sm_90 %s -o %t
// RUN: %with-double DOUBLE_GPUS=1 DOUBLE_PINNED_RATE=0.1 %alone %t
#include "driver.h"

enum { SIZE = 4 * MIB };

static unsigned char bytes[SIZE];

static long calls_of_regions(int device)
{
    long before = 0;
#pragma omp target data device(device) map(to : bytes[0 : 100])
    {
        for (int i = 0; i < 20; i++) {
            before = i == 10 ? seen(NULL) : before;
#pragma omp target teams distribute parallel for device(device) map(alloc : bytes[0 : 100])
            for (int k = 0; k < 100; k++) {
                bytes[k]++;
            }
        }
        before -= seen(NULL);
    }
    return -before;
}

int main(void)
{
    for (int i = 0; i < SIZE; i++) {
        bytes[i] = i % 251;
    }
#pragma omp target enter data device(TARGETDART_OFFLOAD) map(to : bytes)
    long inward = seen("overlap");
    memset(bytes, 0, SIZE);
#pragma omp target exit data device(TARGETDART_OFFLOAD) map(from : bytes)
    for (int i = 0; i < SIZE; i++) {
        EXPECT(bytes[i] == i % 251);
    }
    EXPECT(accelerator() == ON_GPU || (inward > 0 && seen("overlap") > inward));
    EXPECT(calls_of_regions(TARGETDART_OFFLOAD) <= calls_of_regions(0));
}
