/* diagnosis.h: why this rank ran its tasks itself, for when it ends up with more than its share. */
#pragma once

#include "task/task.h"
#include "trace/figures.h"

/* For a task of this rank that has run here. The caller holds the scheduler's lock. The time is
 * that of a whole device. */
void td_diagnosis_note(const td_task_t *task, td_time_t time);

/* Names the reason that accounts for most time. It leaves `cores` empty. The argument is the
 * remedy if only a setting has kept the rank from borrowing any, or NULL. Any thread. */
td_diagnosis_t td_diagnosis_make(const char *way_to_cores);
