/* gates.h: makes a depnode wait for the older host tasks that only libomp knows of. For each
 * address that they may use, an empty task with the depnode's dependence reports when it could run.
 */
#pragma once

#include "tasking/depnodes.h"

/* As td_depnode_enter(), for a new depnode of the calling thread. Runs no other task. */
bool td_gates_enter(td_depnode_t *node, int32_t thread, td_context_t *context);

/* An empty task for the caller to submit, which runs as soon as it may. `on_run` gets the depnode,
 * also if the task is cancelled. */
llvm_task_t *td_gates_create_watch(int32_t thread, void (*on_run)(td_depnode_t *node),
                                   td_depnode_t *node);
