// omp_target_alloc counts against the rank's memory, and leaves LLVM room for a reduction's buffer.
// An ANY task that then does not fit runs on the CPU.
// REQUIRES: cuda
// JOB: one
// RUN: %td-cc --offload-arch=sm_90 %s -o %t
// RUN: %with-double DOUBLE_GPUS=1 DOUBLE_MEMORY=32M %alone %t
// RUN: %with-double DOUBLE_GPUS=1 DOUBLE_MEMORY=32M DOUBLE_FREE=20M %alone %t
// RUN: %with-double DOUBLE_GPUS=1 DOUBLE_MEMORY=32M TD_POLICY=scatter %alone %t
#include "driver.h"

enum { MOST_BLOCKS = 1024, TASKS = 8 };

static void *blocks[MOST_BLOCKS];
static char large[4 * MIB], resident[MIB];

static int fill_gpu(void)
{
    int count = 0;
    for (size_t size = (size_t)1 << 40; size >= 1024; size /= 2) {
        while (count < MOST_BLOCKS &&
               (blocks[count] = omp_target_alloc(size, TARGETDART_OFFLOAD)) != NULL) {
            count++;
        }
    }
    return count;
}

static double sum_on_gpu(int *where)
{
    double sum = 0;
#pragma omp target teams distribute parallel for device(TARGETDART_OFFLOAD) reduction(+ : sum)     \
    map(from : where[0 : 1])
    for (int i = 0; i < 1000; i++) {
        sum += i;
        *where = place();
    }
    return sum;
}

int main(void)
{
    int where = NOWHERE;
    void *spare = omp_target_alloc(1024, TARGETDART_OFFLOAD);
#pragma omp target enter data device(TARGETDART_OFFLOAD) map(to : resident)
#pragma omp target device(TARGETDART_OFFLOAD)
    resident[1] = 7;
    int count = fill_gpu();
    omp_target_free(spare, TARGETDART_OFFLOAD);
    EXPECT(count > 0 && sum_on_gpu(&where) == 499500);
    EXPECT_EQUAL(where, accelerator());
    for (int i = 1; i <= TASKS; i++) {
#pragma omp target device(TARGETDART_ANY) map(tofrom : large) map(from : where)
        large[i] = (char)i, where = place();
        EXPECT_EQUAL(where, ON_CPU);
        EXPECT_EQUAL(large[i], i);
    }
    while (count > 0) {
        omp_target_free(blocks[--count], TARGETDART_OFFLOAD);
    }
#pragma omp target device(TARGETDART_OFFLOAD) map(tofrom : large) map(from : where)
    large[0] = resident[1], where = place();
    EXPECT_EQUAL(where, accelerator());
    EXPECT_EQUAL(large[0], 7);
}
