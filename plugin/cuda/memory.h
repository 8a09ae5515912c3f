/* memory.h: memory on GPUs, and pinned memory on the host. Any thread. All but the last function
 * may wait for the GPU, so the caller holds no lock. */
#pragma once

#include "cuda/driver.h"

/* What stays free on the GPU. LLVM allocates a buffer for each launch with a reduction, and ends
 * the process if it cannot. */
size_t td_cuda_reserve(int gpu);

/* What is free beyond that. These two stop the process if the GPU has failed. */
size_t td_cuda_available(int gpu);

/* NULL if that is less. */
void *td_cuda_allocate(int gpu, size_t size);
void td_cuda_free(int gpu, void *memory);

/* For what LLVM would otherwise allocate there. NULL if even the reserve is too small. */
void *td_cuda_allocate_from_reserve(int gpu, size_t size);

/* It is pinned for all GPUs, but needs the context of one. NULL if the system refuses. */
void *td_cuda_allocate_pinned(int gpu, size_t size);
void td_cuda_free_pinned(int gpu, void *memory);

typedef struct {
    enum { TD_PAGEABLE, TD_PINNED, TD_ON_GPU } kind; /* managed memory is on a GPU */
    int gpu;
} td_whereabouts_t;

/* Whoever has allocated it. */
td_whereabouts_t td_cuda_locate(const void *address);
