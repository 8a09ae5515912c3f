/* throttle.h: holds back a thread that creates deferred regions faster than they finish.
 *
 * The pending regions may be waiting for something that their creator does later. So whenever none
 * finishes for a while, twice as many are allowed, and the next such wait is twice as long.
 */
#pragma once

#include "llvm/abi.h"

/* The thread has allocated the task of a deferred region, and not yet handed it to libomp. */
void td_throttle_on_new_task(int32_t thread, const llvm_task_t *task);

/* Any thread. The number of regions that libomp holds for their dependences has changed. */
void td_throttle_count_dependent(int change);
