/* balancer.h: hands this rank's tasks to its executors and to the transport. Any thread. */
#pragma once

#include "support/sleep.h"
#include "task/task.h"

/* The listener hears, under the balancer's lock, of each OFFLOAD task for which no rank has an
 * accelerator. If it returns, the task becomes an ANY task. */
void td_balancer_init(void (*listener)(const td_task_t *task));

/* Its executors are about to start. The CPU is guessed to take `advantage` times as long. */
void td_balancer_add_accelerator(int device, double advantage);

/* Takes ownership of a new task of this rank. The caller holds the data lock. The culprit is that
 * of the verdict on its data. */
void td_balancer_submit(td_task_t *task, const char *culprit);

/* Returns when every task that this rank has submitted is done. */
void td_balancer_drain(void);

/* ---- For executors ---- */

/* Sleeps until the device has a task. */
td_task_t *td_balancer_take(int device);
void td_balancer_finish(td_task_t *task, int device, td_time_t run_time);

/* The task has not run, and is now bound for another device. */
void td_balancer_pass_on(td_task_t *task, int device);

/* ---- For the transport; see also lending.h ---- */

/* Takes ownership of a task of another rank. */
void td_balancer_add_guest(td_task_t *task);

/* A lent task comes back through one of these. */
void td_balancer_take_back(td_task_t *task);
void td_balancer_finish_lent(td_task_t *task);
