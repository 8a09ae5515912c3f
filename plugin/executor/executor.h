/* executor.h: the threads that take tasks from the scheduler and run them. Any thread. */
#pragma once

#include "scheduler/scheduler.h"

/* Starts those that are missing for a task, which its creator may be able to run. They sleep when
 * idle and end with the process. */
void td_executors_start(bool is_for_creator);

/* Those of one accelerator, which may be another rank's GPU. */
void td_executors_start_on(int device);

bool td_executors_exist(void);

/* For a task's creator, after its on_turn. */
void td_executors_run_own(td_task_t *task);

/* For a helper: the first makes it an executor, unless the rank has no more work. The second runs
 * the task that it has taken. */
bool td_executors_enlist(void);
void td_executors_run_taken(td_executor_t *helper);

/* All that the CPU has for kernels. */
int td_executors_cpu_threads(void);

/* Before the process ends. One that is still starting would enter libomp while that shuts down. */
void td_executors_settle(void);

/* As in rtl/ensemble.h. */
void td_executors_set_slots(int cpu_slots);

/* Tells the trace of the devices that are new or have changed, even if they have run no task. */
void td_executors_describe(void);

/* How many tasks the rank can have under way, if they are like the latest. */
size_t td_executor_count(void);

/* Also true for a creator while it runs its task. */
bool td_executor_is_current_thread(void);
