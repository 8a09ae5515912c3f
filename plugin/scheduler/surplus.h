/* surplus.h: the scheduler's side of the transport. Any thread. */
#pragma once

#include "support/sleep.h"
#include "task/task.h"

typedef struct {
    uint64_t backlog; /* waiting or running here */
    uint64_t migratable;
    bool has_stranded; /* OFFLOAD tasks that need another rank's accelerator */
    bool has_scattered;
    bool has_slots;
    bool needs_transport;
    td_time_t task_time; /* 0 until a task has started */
} td_workload_t;

td_workload_t td_scheduler_workload(void);

void td_scheduler_set_peers(bool are_available);

/* All other ranks lend their cores, at most at this distance; or 0. A backlog that those serve well
 * does not need the transport, and does not ring the watch. */
void td_scheduler_rely_on_cores(double distance);

/* Whether stranded tasks should wait for the transport. */
void td_scheduler_set_remote_accelerators(bool are_available);

/* Whether every task that may move should wait for the transport. */
void td_scheduler_set_scattering(bool is_on);

typedef enum {
    TD_SURPLUS_ANY,
    TD_SURPLUS_NO_OFFLOAD,
    TD_SURPLUS_STRANDED,
    TD_SURPLUS_SCATTERED
} td_surplus_kind_t;

/* A task for another rank, if possible one whose data is on the given one; or NULL. */
td_task_t *td_surplus_take(td_surplus_kind_t kind, int rank);

/* The oldest queued task of that affinity that may move, or NULL. */
td_task_t *td_surplus_take_oldest(td_affinity_t affinity);

/* A queued remote task that may return, if all of the CPU's slots have been taken for so long; or
 * NULL.
 */
td_task_t *td_surplus_take_stuck(td_time_t patience);

/* The task has run on another rank, and its results are in place. */
void td_scheduler_note_relief(const td_task_t *task);

/* Rings the bell once: when the backlog is below `low`, or at least `high` with a task that can
 * move, or a task gets stranded or scattered. Replaces the previous watch; a NULL bell ends it. */
void td_scheduler_watch(td_bell_t *bell, uint64_t low, uint64_t high);
