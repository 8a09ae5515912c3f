/* costs.h: how long a task takes on each device of this rank, learned from those before it. The
 * caller holds the scheduler's lock. */
#pragma once

#include "task/task.h"

/* 0 if the kernel has not run on the device. */
td_time_t td_costs_predict(const td_task_t *task, int device);

/* Whether tasks like this one have run there, so that the prediction is no extrapolation. */
bool td_costs_are_familiar(const td_task_t *task, int device);

/* As td_model_error(); 0 if the kernel has not run on the device. */
double td_costs_error(const td_task_t *task, int device);

void td_costs_learn(const td_task_t *task, int device, td_time_t time);

void td_costs_forget(td_kernel_t *kernel);
