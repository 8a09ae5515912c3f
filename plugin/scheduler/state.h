/* state.h: what the parts of the scheduler share. The caller of these holds the lock. */
#pragma once

#include "scheduler/queues.h"
#include "support/lock.h"

/* The rank's own tasks that have ended since the tally was reset, as shares of its time. */
typedef struct {
    td_time_t work, sent;        /* the latter is the part that ran elsewhere */
    td_time_t own_end, sent_end; /* of the latest */
} td_step_tally_t;

typedef struct {
    td_lock_t lock; /* guards this, the queued and running tasks, and all else in this folder */
    td_queues_t queues;
    td_link_t running;
    uint64_t backlog; /* tasks that are running, queued, or waiting for others */
    td_time_t mean_run_time;
    td_time_t busy_since; /* when the backlog last rose from nothing */
    bool has_peers;       /* that may take tasks */
    bool has_slots;
    /* Since the backlog rose from nothing, for a task that lent cores do not serve. */
    bool needs_transport;
    atomic_bool has_waited;                /* a thread, for deferred tasks */
    atomic_bool has_waited_since_creation; /* of the latest task; for the trace */
    td_step_tally_t step;
    uint32_t meetings; /* tasks that became ready while others ran or could move; if timed */

    int devices[TD_MAX_DEVICES]; /* the accelerators as they were added, and then the CPU */
    size_t device_count;
    int cpu_threads;
    int default_teams; /* of a `teams` construct without a clause; 0: as suits */
    int on_lent_cores; /* tasks that helpers run, which keep none of those threads busy */
} td_scheduler_t;

extern td_scheduler_t td_scheduler;

/* ---- scheduler.c ---- */

/* For a task that is ready to run, and already counted in the backlog. */
void td_scheduler_enqueue(td_task_t *task, bool at_front);

/* ---- lent_cores.c ---- */

/* Whether cores at that distance serve the task better than their rank would, given a copy of so
 * many bytes. A distance of 0 stands for no cores. */
bool td_lent_cores_beats_copy(const td_task_t *task, double distance, size_t bytes_to_copy);

/* The same for all other ranks; see td_scheduler_rely_on_cores(). */
bool td_lent_cores_suffices(const td_task_t *task);

/* After each change of the CPU's queues or running tasks. */
void td_lent_cores_announce(void);

/* ---- description.c ---- */

/* Returns the queue's length. */
size_t td_scheduler_describe_queue(const td_link_t *queue, const char *name, const char *awaited);

/* ---- dispatch.c ---- */

/* Hands work to an idle executor that can run this task, which has just been queued. */
void td_dispatch_wake(const td_task_t *task);

/* ---- surplus.c ---- */

/* Takes the task if it has to wait for a policy. */
bool td_surplus_set_aside(td_task_t *task);

/* After each change of the backlog. */
void td_surplus_check_watch(void);

void td_surplus_describe(void);
