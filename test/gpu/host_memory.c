// Pageable and pinned memory arrive intact, at sizes around those of the staging buffers.
// RUN: %td-cc %s -o %t
// RUN: env TD_EMULATE_ACCELERATORS=1 %alone %t
// RUN: env TD_EMULATE_ACCELERATORS=2 %mpirun -n 2 %t
#include "gpu.h"

enum { TASKS = 4, UNTOUCHED = 255 };

/* A prime period, so that a part which lands at another offset shows. */
static unsigned char pattern(size_t i)
{
    return i % 251;
}

/* The sections start at odd addresses, and a byte on either side must not change. */
static void check(unsigned char *input, unsigned char *output, size_t size)
{
    size_t stride = size + 2;
    int where[TASKS] = {NOWHERE};
    for (size_t i = 0; i < TASKS * stride; i++) {
        input[i] = pattern(i);
        output[i] = UNTOUCHED;
    }
    for (int t = 0; t < TASKS; t++) {
        unsigned char *in = input + t * stride + 1, *out = output + t * stride + 1;
#pragma omp target teams distribute parallel for device(TARGETDART_OFFLOAD) nowait map(            \
        to : in[0 : size]) map(from : out[0 : size], where[t : 1])
        for (size_t i = 0; i < size; i++) {
            out[i] = in[i] + 1;
            if (i == 0) {
                where[t] = place();
            }
        }
    }
#pragma omp taskwait
    for (int t = 0; t < TASKS; t++) {
        EXPECT(where[t] == accelerator());
        size_t first = t * stride + 1;
        EXPECT(output[first - 1] == UNTOUCHED && output[first + size] == UNTOUCHED);
        for (size_t i = first; i < first + size; i++) {
            EXPECT(output[i] == pattern(i) + 1);
        }
    }
}

int main(void)
{
    const size_t sizes[] = {1, 65535, 65536, 4 * MIB, 4 * MIB + 1, 9 * MIB + 3};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        size_t total = TASKS * (sizes[i] + 2);
        unsigned char *pageable = allocate(total);
        unsigned char *pinned = omp_alloc(total, llvm_omp_target_host_mem_alloc);
        EXPECT(pinned != NULL);
        check(pageable, pinned, sizes[i]);
        check(pinned, pageable, sizes[i]);
        omp_free(pinned, llvm_omp_target_host_mem_alloc);
        free(pageable);
    }
}
