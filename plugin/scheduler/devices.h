/* devices.h: what each device of this rank is doing, and whether it should take a task. The caller
 * holds the scheduler's lock. */
#pragma once

#include "task/task.h"

void td_devices_add_accelerator(int device, double advantage);

/* Any other device gets only the tasks that are bound to it. */
bool td_devices_has(int device);

/* The accelerators in the order in which they were added, and then the CPU. */
size_t td_devices_count(void);
int td_devices_at(size_t index);

/* The CPU's threads, and the teams of a `teams` construct without a clause (0: as suits). */
void td_devices_size_cpu(int threads, int default_teams);
int td_devices_cpu_threads(void);

/* The threads that the task would take on the CPU. */
int td_devices_width(const td_task_t *task);

/* Whether that many are free. */
bool td_devices_cpu_has_room(int width);

/* The threads that the running tasks keep busy: those on the CPU, and the accelerators' executors.
 */
int td_devices_working_threads(void);

/* The tasks that helpers run. */
int td_devices_on_lent_cores(void);

/* Changes the share of a task that runs on the CPU. */
void td_devices_set_width(td_task_t *task, int width);

/* For the task that is next in the device's queues. False if others would finish it sooner. */
bool td_devices_should_take(int device, const td_task_t *task);

void td_devices_start(td_task_t *task, int device);

/* Sets the task's run time and learns from it. The task is stopped next. */
void td_devices_learn(td_task_t *task, td_time_t now);
void td_devices_stop(td_task_t *task, td_time_t now);
