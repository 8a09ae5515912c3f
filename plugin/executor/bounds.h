/* bounds.h: gives a shard's launch on a GPU the bounds of analysis/bounds.h. Only that GPU's
 * executors, without a lock. */
#pragma once

#include "task/task.h"

/* Whether the kernel's GPU code can run a part of its loop. */
static inline bool td_bounds_are_taken(const td_kernel_t *kernel)
{
    return kernel->traits.access != NULL && kernel->traits.access->takes_bounds &&
           !kernel->traits.access->is_formula_for_cpu;
}

/* Sets the kernel's first parameter, which is valid until td_bounds_end(). That must follow, also
 * after a failure. The shard's total of each reduction will be the part of its first grain. */
td_status_t td_bounds_begin(int gpu, const td_task_t *task, void **parameter_p);
void td_bounds_end(void);
