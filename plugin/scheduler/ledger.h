/* ledger.h: for how long this rank has been busy, and would have been without balancing. The caller
 * holds the scheduler's lock, except where noted. */
#pragma once

#include "task/task.h"

/* In seconds during which any device of the rank has a task, so ranks of all kinds compare. */
typedef struct {
    double before; /* with all of its own tasks, no remote tasks, and no core lent or borrowed */
    double after;
} td_rank_load_t;

/* The rank's only task starts, and its last one stops. */
void td_ledger_start(td_time_t now);
void td_ledger_stop(td_time_t now);

/* Until now. */
td_time_t td_ledger_busy(void);

/* The time is that of a whole device. */
void td_ledger_add_run(const td_task_t *task, td_time_t time, td_time_t now);

/* A rank that runs one blocking region after another has no backlog that shows the next ones.
 * Returns until when it counts as having work all the same, which may be in the past. */
td_time_t td_ledger_occupied_until(td_time_t now);

/* The nanoseconds that the task would have added to the whole rank's time. */
void td_ledger_add_sent(double time);

/* Takes the lock itself. */
td_rank_load_t td_ledger_load(void);
