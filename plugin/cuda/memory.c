#include "cuda/memory.h"

#include "support/log.h"

#define LARGEST_RESERVE ((size_t)256 << 20)
enum { RESERVED_PART = 64 };

enum { OUT_OF_MEMORY = 2, PORTABLE = 1 };

size_t td_cuda_reserve(int gpu)
{
    size_t part = td_cuda_gpus()->gpus[gpu].memory / RESERVED_PART;
    return part < LARGEST_RESERVE ? part : LARGEST_RESERVE;
}

static void require(int gpu, int error)
{
    if (error != CUDA_SUCCESS) {
        td_fatal("cannot allocate memory on GPU %d: %s", gpu, td_cuda_error(error).text);
    }
}

/* Contexts, the program itself and other processes take memory too, so only the driver knows. */
size_t td_cuda_available(int gpu)
{
    size_t free = 0, total = 0;
    td_cuda_scope_t scope = td_cuda_enter(gpu);
    require(gpu, scope.error ? scope.error : td_driver.cuMemGetInfo_v2(&free, &total));
    td_cuda_leave(scope);
    return free > td_cuda_reserve(gpu) ? free - td_cuda_reserve(gpu) : 0;
}

void *td_cuda_allocate_from_reserve(int gpu, size_t size)
{
    void *memory = NULL;
    td_cuda_scope_t scope = td_cuda_enter(gpu);
    int error = td_driver.cuMemAlloc_v2(&memory, size);
    td_cuda_leave(scope);
    require(gpu, error != OUT_OF_MEMORY ? error : CUDA_SUCCESS);
    return error == CUDA_SUCCESS ? memory : NULL;
}

void *td_cuda_allocate(int gpu, size_t size)
{
    td_cuda_scope_t scope = td_cuda_enter(gpu);
    void *memory = size <= td_cuda_available(gpu) ? td_cuda_allocate_from_reserve(gpu, size) : NULL;
    td_cuda_leave(scope);
    return memory;
}

/* If this fails, so does whatever next needs the GPU. */
void td_cuda_free(int gpu, void *memory)
{
    td_cuda_scope_t scope = td_cuda_enter(gpu);
    td_driver.cuMemFree_v2(memory);
    td_cuda_leave(scope);
}

void *td_cuda_allocate_pinned(int gpu, size_t size)
{
    void *memory = NULL;
    td_cuda_scope_t scope = td_cuda_enter(gpu);
    int error = scope.error ? scope.error : td_driver.cuMemHostAlloc(&memory, size, PORTABLE);
    td_cuda_leave(scope);
    return error == CUDA_SUCCESS ? memory : NULL;
}

void td_cuda_free_pinned(int gpu, void *memory)
{
    td_cuda_scope_t scope = td_cuda_enter(gpu);
    td_driver.cuMemFreeHost(memory);
    td_cuda_leave(scope);
}

td_whereabouts_t td_cuda_locate(const void *address)
{
    enum { MEMORY_TYPE = 2, DEVICE_ORDINAL = 9, ON_HOST = 1 };
    static const int attributes[] = {MEMORY_TYPE, DEVICE_ORDINAL};
    unsigned type = 0;
    int gpu = TD_NO_GPU;
    int error = td_driver.cuPointerGetAttributes(2, attributes, (void *[]){&type, &gpu}, address);
    if (error != CUDA_SUCCESS || type == 0 || gpu < 0 || gpu >= td_cuda_gpus()->count) {
        return (td_whereabouts_t){TD_PAGEABLE, TD_NO_GPU};
    }
    return (td_whereabouts_t){type == ON_HOST ? TD_PINNED : TD_ON_GPU, gpu};
}
