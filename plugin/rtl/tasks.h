/* tasks.h: what the patched libomp shares with the entry points for tasks. */
#pragma once

#include "llvm/abi.h"

/* As __kmpc_omp_target_task_alloc; NULL if libomp is to do it. */
llvm_target_task_t td_tasks_allocate;
