// Tasks and data regions of ever other sizes soon need no more memory, and free none.
// REQUIRES: cuda
// JOB: one
// RUN: %td-cc --offload-arch=sm_90 %s -o %t
// RUN: %with-double DOUBLE_GPUS=1 DOUBLE_SEED=0 DOUBLE_MEMORY=200M %alone %t
#include "driver.h"

enum { STEPS = 300, LARGEST = 2 * MIB };

static void step(char *in, char *out, size_t size)
{
    int where = NOWHERE;
    in[size - 1] = (char)size;
#pragma omp target data device(TARGETDART_OFFLOAD) map(from : out[0 : size / 2 + 1])
#pragma omp target device(TARGETDART_OFFLOAD) map(to : in[0 : size]) map(from : where)
    out[size / 2] = in[size - 1], where = place();
    EXPECT(where == accelerator() && out[size / 2] == (char)size);
}

static size_t free_memory(void)
{
    size_t bytes = 0;
    CU(cuMemGetInfo_v2, &bytes, &(size_t){0});
    return bytes;
}

int main(void)
{
    char *in = allocate(LARGEST), *out = allocate(LARGEST);
    unsigned seed = 1;
    select_gpu(0);
    static char resident[120 * MIB]; /* more than half of the double's memory */
#pragma omp target enter data device(TARGETDART_OFFLOAD) map(alloc : resident)
    step(in, out, 1);
    size_t before = free_memory();
    for (int i = 0; i < STEPS; i++) {
        step(in, out, 1 + rand_r(&seed) % LARGEST);
    }
    EXPECT_EQUAL(seen("cuMemFree_v2"), 0);
    EXPECT(seen("cuMemAlloc_v2") < STEPS / 8);
    EXPECT(before - free_memory() < (size_t)32 * LARGEST);
    free(in);
    free(out);
}
