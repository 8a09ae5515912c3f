/* host_tasks.h: makes a host task a depnode if it has a dependence in common with one. */
#pragma once

#include "llvm/abi.h"

/* As td_tasking_submit(), for a task of libomp's. */
bool td_host_task_submit(int32_t thread, llvm_task_t *task, int32_t count,
                         const llvm_dependence_t *dependences);
