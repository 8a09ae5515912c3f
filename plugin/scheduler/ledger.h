/* ledger.h: for how long this rank has been busy. The caller holds the scheduler's lock. */
#pragma once

#include "task/task.h"

/* The rank's only task starts, and its last one stops. */
void td_ledger_start(td_time_t now);
void td_ledger_stop(td_time_t now);

/* Until now. */
td_time_t td_ledger_busy(void);

/* For a task of this rank that has ended here. */
void td_ledger_add_run(const td_task_t *task, td_time_t now);

/* A rank that runs one blocking region after another has no backlog that shows the next ones.
 * Returns until when it counts as having work all the same, which may be in the past. */
td_time_t td_ledger_occupied_until(td_time_t now);
