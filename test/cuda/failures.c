// Whichever copy or launch fails, at once or after it was queued, the program ends with an error.
// REQUIRES: cuda
// RUN: %td-cc --offload-arch=sm_90 %s -o %t
// RUN: ulimit -c 0
// RUN: %with-double DOUBLE_GPUS=2 DOUBLE_SEED=0 %S/Inputs/fail-each %t copy-in copy-out \
// RUN:     copy-between kernel cuMemcpyHtoDAsync_v2 cuMemcpyDtoHAsync_v2 cuLaunchKernel
#include "../gpu/driver.h"

enum { LENGTH = 80000 };

int variable = 1;
#pragma omp declare target(variable)

static int array[LENGTH];

/* A wrong result gives status 0, which counts against the plugin. */
static void check(int value, int expected)
{
    if (value != expected) {
        puts("wrong");
        exit(0);
    }
}

static void use_routines(void)
{
    int host = omp_get_initial_device(), first = TARGETDART_DEVICE(0), second = first + 1;
    int *here = omp_target_alloc(sizeof(int), first),
        *there = omp_target_alloc(sizeof(int), second);
    int value = 0;
    size_t one = 1, zero = 0;
    omp_target_memset(here, 1, sizeof(int), first);
    omp_target_memcpy_async(there, here, sizeof(int), 0, 0, 1, 0, 0, NULL);
#pragma omp taskwait
    omp_target_memcpy_rect(&value, there, sizeof(int), 1, &one, &zero, &zero, &one, &one, host,
                           second);
    check(value, 0x01010101);
}

int main(int argc, char **argv)
{
    struct {
        int *data;
    } holder = {array};
#pragma omp target device(TARGETDART_DEVICE(0)) map(tofrom : array) nowait
    array[LENGTH - 1] += variable;
#pragma omp taskwait
    check(array[LENGTH - 1], 1);
#pragma omp target data device(TARGETDART_DEVICE(1)) map(tofrom : holder, holder.data[0 : 2])
#pragma omp target device(TARGETDART_DEVICE(1))
    holder.data[1] += 2;
    check(array[1], 2);
    use_routines();
    for (int i = 1; i < argc; i++) {
        printf("%s %ld\n", argv[i], seen(argv[i]));
    }
}
