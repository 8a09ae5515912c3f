/* host_tasks.h: the edges between depnodes and libomp's host tasks.
 *
 * A depnode waits for the older host tasks that only libomp knows of through gates: for each
 * address that they may use, an empty task with the depnode's dependence reports when it could run.
 * A later host task becomes a depnode if it has a dependence in common with one.
 */
#pragma once

#include "tasking/depnodes.h"
#include "llvm/abi.h"

/* As td_depnode_enter(), for a new depnode of the calling thread. Runs no other task. */
bool td_gates_enter(td_depnode_t *node, int32_t thread, td_context_t *context);

/* As td_tasking_submit(), for a task of libomp's. */
bool td_host_task_submit(int32_t thread, llvm_task_t *task, int32_t count,
                         const llvm_dependence_t *dependences);
