/* kernels.h: the two ways in which the process of a GPU runs a kernel. */
#pragma once

#include "analysis/bounds.h"
#include "llvm/release.h"

#include <stddef.h>

/* NULL for a whole launch. */
static inline const td_shard_bounds_t *bounds_in(const void *first_parameter)
{
    return ((uintptr_t)first_parameter & TD_BOUNDS_MASK) == TD_BOUNDS_TAG ? first_parameter : NULL;
}

/* shards.c: makes the CPU's code obey these bounds, as the GPU's would, until the next call. */
void obey_bounds(const td_shard_bounds_t *bounds);

/* warps.c: calls the GPU's own code once for each thread of the grid. */
void run_grid(unsigned teams, unsigned threads, void (*call)(void));
