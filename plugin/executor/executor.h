/* executor.h: the threads that take tasks from the balancer and run them. Any thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Starts those that are missing. They sleep when idle and end with the process. */
void td_executors_start(void);

/* Before the process ends. One that is still starting would enter libomp while that shuts down. */
void td_executors_settle(void);

/* As in rtl/ensemble.h. */
void td_executors_set_seats(int cpu_seats);

/* Tells the trace of the devices that are new or have changed, whether or not they have run a task.
 */
void td_executors_describe(void);

/* How many tasks the rank can have under way, if they are like the latest. */
size_t td_executor_count(void);
bool td_executor_is_current_thread(void);
