// While one thread waits in the driver for a kernel, the others go on with their regions.
// REQUIRES: cuda
// JOB: one
// RUN: %td-cc --offload-arch=sm_90 %s -o %t
// RUN: %with-double DOUBLE_GPUS=1 %alone %t
#include "driver.h"

#include <pthread.h>

enum { STARTED, MAY_END };

static _Atomic int is_freeing;

/* Data whose address the program has seen goes back to the driver, which waits for all kernels. */
static void *unmap(void *array)
{
    char *bytes = array;
    is_freeing = 1;
#pragma omp target exit data device(TARGETDART_OFFLOAD) map(from : bytes[0 : MIB])
    return NULL;
}

int main(void)
{
    static char bytes[MIB];
    int count = 0;
    volatile int *flags = omp_calloc(2, sizeof(int), llvm_omp_target_host_mem_alloc);
#pragma omp target enter data device(TARGETDART_OFFLOAD) map(to : bytes, count)
    EXPECT(omp_get_mapped_ptr(bytes, TARGETDART_OFFLOAD) != NULL);
#pragma omp target device(TARGETDART_DEVICE(0)) is_device_ptr(flags) nowait
    for (flags[STARTED] = 1; !flags[MAY_END];) {
    }
    while (!flags[STARTED]) {
        usleep(100);
    }
    pthread_t thread;
    pthread_create(&thread, NULL, unmap, bytes);
    while (!is_freeing || omp_target_is_present(bytes, TARGETDART_OFFLOAD)) {
        usleep(100);
    }
    for (int i = 0; i < 100; i++) {
#pragma omp target device(TARGETDART_CPU)
        {
        }
#pragma omp target update device(TARGETDART_OFFLOAD) from(count)
    }
    flags[MAY_END] = 1;
    pthread_join(thread, NULL);
#pragma omp taskwait
    EXPECT_EQUAL(seen("cuMemFree_v2"), accelerator() == ON_DOUBLE);
}
