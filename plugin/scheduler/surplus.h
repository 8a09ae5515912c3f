/* surplus.h: the tasks that other ranks could run, and the watch that tells of them. Any thread. */
#pragma once

#include "support/sleep.h"
#include "task/task.h"

/* Tasks that wait for a policy, and are no part of the backlog. The first kinds come first. */
typedef enum {
    TD_SCATTERED, /* any that may move */
    TD_STRANDED,  /* OFFLOAD tasks that no accelerator of this rank can run */
    TD_FOLLOWERS, /* deferred tasks with data that another rank owns */
    TD_ASIDE_KINDS
} td_aside_t;

typedef struct {
    uint64_t backlog; /* waiting or running here */
    uint64_t migratable;
    bool has_aside[TD_ASIDE_KINDS];
    bool has_slots;
    bool needs_transport;
    td_time_t task_time; /* 0 until a task has started */
} td_workload_t;

td_workload_t td_scheduler_workload(void);

void td_scheduler_set_peers(bool are_available);

/* All other ranks lend their cores, at most at this distance; or 0. A backlog that those serve well
 * does not need other ranks, and does not trigger the watch. */
void td_scheduler_rely_on_cores(double distance);

/* Starts or stops setting that kind aside. Stranded tasks need a rank with an accelerator. */
void td_surplus_collect(td_aside_t kind, bool is_on);

/* Wakes the policy for the followers that it has not been told of. */
void td_surplus_hurry(void);

/* The oldest of those, or NULL. */
td_task_t *td_surplus_take_aside(td_aside_t kind);

/* The first task that pop() takes from the queues and that may leave, or NULL. pop() runs under the
 * data lock and the scheduler's. */
td_task_t *td_surplus_take(td_task_t *(*pop)(void *context), void *context);

/* The oldest queued task of that affinity that may move, or NULL. */
td_task_t *td_surplus_take_oldest(td_affinity_t affinity);

/* A queued remote task that may return, if all of the CPU's slots have been taken for so long; or
 * NULL. */
td_task_t *td_surplus_take_stuck(td_time_t patience);

/* The task has run on another rank, and its results are in place. */
void td_scheduler_note_relief(const td_task_t *task);

/* Notifies once: when the backlog is below `low`, or at least `high` with a task that can
 * move, or a task is set aside. Replaces the previous watch; a NULL wakeup ends it. */
void td_scheduler_watch(td_eventcount_t *wakeup, uint64_t low, uint64_t high);
