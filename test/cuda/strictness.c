// The double punishes what CUDA's documentation does not allow.
// REQUIRES: cuda
// RUN: %td-cc --offload-arch=sm_90 %s -o %t
// RUN: ulimit -c 0
// RUN: %with-double DOUBLE_GPUS=1 DOUBLE_MEMORY=4M DOUBLE_PINNED_RATE=0.00002 %alone %t
// RUN: %with-double DOUBLE_GPUS=1 %alone not --crash %t host
// RUN: %with-double DOUBLE_GPUS=1 %alone not --crash %t kernel 2>&1 | grep 'illegal memory access'
#include "../gpu/driver.h"

#include <pthread.h>

enum { INVALID_VALUE = 1, OUT_OF_MEMORY = 2, INVALID_CONTEXT = 201, INJECTED = 999 };
static const size_t SIZE = 4000;

static void *stream;

static int read_back(const char *device)
{
    unsigned char byte = 0;
    CU(cuMemcpyDtoHAsync_v2, &byte, device, sizeof byte, stream); /* pageable, so it waits */
    return byte;
}

static void *allocate_without_context(void *unused)
{
    EXPECT_EQUAL(TRY(cuMemAlloc_v2, &unused, SIZE), INVALID_CONTEXT);
    return NULL;
}

static void check_copies(char *device)
{
    char pageable = 1, *pinned = NULL;
    CU(cuMemAllocHost_v2, &pinned, SIZE);
    pinned[0] = 0;
    CU(cuMemcpyHtoDAsync_v2, device, pinned, SIZE, stream); /* takes 0.2 s */
    CU(cuMemcpyHtoDAsync_v2, device + 1, &pageable, sizeof pageable, stream);
    CU(cuMemcpyHtoDAsync_v2, device + 2, pinned + 2, sizeof *pinned, stream);
    pageable = pinned[2] = 2;
    char *other = NULL;
    CU(cuMemAlloc_v2, &other, SIZE);
    CU(cuMemFree_v2, other);
    CU(cuStreamQuery, stream);
    EXPECT_EQUAL(read_back(device + 1), 1);
    EXPECT_EQUAL(read_back(device + 2), 2);
    EXPECT_EQUAL(TRY(cuMemcpyHtoDAsync_v2, device + 1, pinned, SIZE, stream), INVALID_VALUE);
    EXPECT_EQUAL(TRY(cuMemcpyHtoDAsync_v2, other, pinned, SIZE, stream), INVALID_VALUE);
}

int main(int argc, char **argv)
{
    char *device = NULL, *more = NULL;
    select_gpu(0);
    CU(cuStreamCreate, &stream, 1);
    CU(cuMemAlloc_v2, &device, SIZE);
    if (argc > 1 && strcmp(argv[1], "host") == 0) {
        return *(volatile char *)device;
    }
    if (argc > 1) {
        volatile char *host = argv[1];
#pragma omp target device(0) is_device_ptr(host)
        *host = 0;
        return 0;
    }
    EXPECT_EQUAL(read_back(device), 0xcd);
    EXPECT_EQUAL(TRY(cuMemAlloc_v2, &more, (size_t)4 * MIB), OUT_OF_MEMORY);
    pthread_t thread;
    pthread_create(&thread, NULL, allocate_without_context, NULL);
    pthread_join(thread, NULL);
    check_copies(device);

    ((void (*)(const char *))driver_function("double_fail"))("copy-in");
    CU(cuMemcpyHtoDAsync_v2, device, "", sizeof "", stream);
    EXPECT_EQUAL(TRY(cuStreamSynchronize, stream), INJECTED);
    EXPECT_EQUAL(TRY(cuMemAlloc_v2, &more, SIZE), INJECTED);
}
