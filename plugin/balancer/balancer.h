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

/* ---- For the transport ---- */

typedef struct {
    uint64_t backlog; /* waiting or running here */
    uint64_t migratable;
    bool has_stranded; /* OFFLOAD tasks that need another rank's accelerator */
    bool has_scattered;
    td_time_t task_time; /* 0 until a task has started */
} td_workload_t;

td_workload_t td_balancer_workload(void);

/* Takes ownership of a task of another rank. */
void td_balancer_add_guest(td_task_t *task);

/* Whether stranded tasks should wait for the transport. */
void td_balancer_set_remote_accelerators(bool are_available);

/* Whether every task that may move should wait for the transport. */
void td_balancer_set_scattering(bool is_on);

typedef enum {
    TD_LEND_ANY,
    TD_LEND_NO_OFFLOAD,
    TD_LEND_STRANDED,
    TD_LEND_SCATTERED
} td_loan_kind_t;

/* A task for another rank, if possible one whose data is on the given one; or NULL. It comes back
 * through one of the next two calls. */
td_task_t *td_balancer_lend(td_loan_kind_t kind, int rank);
void td_balancer_take_back(td_task_t *task);
void td_balancer_finish_lent(td_task_t *task);

/* Rings the bell once: when the backlog is below `low`, or at least `high` with a task that can
 * move, or a task gets stranded or scattered. Replaces the previous watch; a NULL bell ends it. */
void td_balancer_watch(td_bell_t *bell, uint64_t low, uint64_t high);
