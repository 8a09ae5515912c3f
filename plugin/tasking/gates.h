/* gates.h: makes a depnode wait for the older host tasks that only libomp knows of. For each
 * address that they may use, an empty task with the depnode's dependence reports when it could run.
 */
#pragma once

#include "tasking/depnodes.h"

/* As td_depnode_enter(), for a new depnode of the calling thread. Runs no other task. */
bool td_gates_enter(td_depnode_t *node, int32_t thread, td_context_t *context);

/* Queues an empty task with one dependence. `on_run` gets the depnode, also if the task is
 * cancelled.
 */
void td_gates_watch(int32_t thread, llvm_dependence_t dependence,
                    void (*on_run)(td_depnode_t *node), td_depnode_t *node);
