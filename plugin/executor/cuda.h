/* cuda.h: asks NVIDIA's driver which GPUs there are. LLVM does the work on them. */
#pragma once

#include "data/memory.h"

#include <stdbool.h>

typedef struct {
    char name[96];
    char bus_id[32];
    int capability; /* 90 for sm_90 */
    int multiprocessors;
    size_t memory;
} td_gpu_t;

typedef struct {
    int count;
    td_gpu_t gpus[TD_MAX_DEVICES - TD_FIRST_ACCELERATOR]; /* by the driver's number */
    char problem[256]; /* why an installed driver is of no use, or empty */
} td_gpus_t;

/* The first call, which must not come from an executor, loads the driver if there is one. */
const td_gpus_t *td_cuda_gpus(void);

/* Makes the GPU the calling thread's current one. LLVM does so for a copy, but not for a launch. */
bool td_cuda_select(int gpu);
