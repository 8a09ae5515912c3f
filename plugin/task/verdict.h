/* verdict.h: whether a task's kernel may be cut into slices, and whether that is worthwhile. Any
 * thread. */
#pragma once

#include "task/task.h"

/* What the kernel's code and clauses allow, with so many teams at most, or 0 for any number. It is
 * the same on every rank. */
td_whole_t td_verdict_of(const td_task_t *task, int32_t teams);

/* How long it is expected to hold the CPU; 0 if its kernel has not run there. */
td_time_t td_verdict_time(const td_task_t *task);
void td_verdict_learn(const td_task_t *task, td_time_t time);

/* The time that a slice should take. */
td_time_t td_verdict_slice_time(const td_task_t *task);

/* Whether slices would gain nothing over an even split among so many threads. */
bool td_verdict_is_short(const td_task_t *task, int threads);
