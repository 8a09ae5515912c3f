/* counters.h: what this rank has done, for TD_SUMMARY. Any thread. */
#pragma once

#include "task/task.h"

#include <stdatomic.h>

typedef struct {
    _Atomic uint64_t created, run_on_cpu, run_on_accelerators;
    _Atomic uint64_t sent, received, bytes_sent, bytes_received;
    _Atomic uint64_t refused_for_memory, refused_for_code; /* offers of this rank's tasks */
    _Atomic uint64_t returned;                             /* by other ranks, without having run */
    _Atomic uint64_t busy_nanoseconds;
    _Atomic uint64_t phases; /* calls of td_advance() */
} td_counters_t;

extern td_counters_t td_counters;

/* For a task that stays; the culprit is as in td_verdict_t. The caller holds the data lock. */
void td_counters_note_stay(const td_task_t *task, const char *culprit);

void td_counters_print(void);
