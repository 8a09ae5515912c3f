/* yield.h: keeps libomp from giving up the core for every task.
 *
 * The executor's threads make libomp believe that the cores are oversubscribed, and it then calls
 * sched_yield() after each unlock: once when a task is created and once when it completes. Next to
 * a running kernel, each such call costs a time slice. KMP_USE_YIELD=0 is no remedy, since spinning
 * threads must go on yielding.
 */
#pragma once

void td_yield_init(void);

/* libomp's next sched_yield() on this thread returns at once. */
void td_yield_skip_next(void);
