/* devices.h: what each device of this rank is doing, and whether it should take a task. The caller
 * holds the scheduler's lock. */
#pragma once

#include "task/task.h"

/* Any other device gets only the tasks that are bound to it. */
bool td_devices_has(int device);

/* The threads that the task would take on the CPU. */
int td_devices_width(const td_task_t *task);

/* Whether that many are free. */
bool td_devices_cpu_has_room(int width);

/* The threads that running tasks keep busy: those on the CPU, and the accelerators' executors. */
int td_devices_working_threads(void);

/* Changes the share of a task that runs on the CPU. */
void td_devices_set_width(td_task_t *task, int width);

/* For the task that is next in the device's queues. False if others would finish it sooner. */
bool td_devices_should_take(int device, const td_task_t *task);

void td_devices_start(td_task_t *task, int device);

/* Sets the task's run time and learns from it. The task is stopped next. */
void td_devices_learn(td_task_t *task, td_time_t now);
void td_devices_stop(td_task_t *task, td_time_t now);

/* The device that the scatter policy draws for the task. */
int td_devices_draw(const td_task_t *task);

/* Zeros if unknown. */
typedef struct {
    td_time_t latency; /* on the best device that may run the task, or on the one that does */
    td_time_t share;   /* what it adds to the time that the whole rank needs for its backlog */
    td_time_t slowest; /* on the slowest of several devices that is worth using; or 0 */
} td_estimate_t;

td_estimate_t td_devices_estimate(const td_task_t *task);

/* For how long a running task has had its device. An accelerator's tasks have it in turn. */
td_time_t td_devices_time_spent(const td_task_t *task, td_time_t now);
