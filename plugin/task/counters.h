/* counters.h: what this rank has done, for TD_SUMMARY and the trace. Any thread. */
#pragma once

#include "task/task.h"

#include <stdatomic.h>

typedef struct {
    _Atomic uint64_t created, run_on_cpu, run_on_accelerators;
    _Atomic uint64_t sent, received, bytes_sent, bytes_received;
    _Atomic uint64_t refused_for_memory, refused_for_code; /* offers of this rank's tasks */
    _Atomic uint64_t returned;                             /* by other ranks, without having run */
    _Atomic uint64_t run_again;                            /* because they were overdue there */
    _Atomic uint64_t transfers;                            /* of data, that have ended */
    _Atomic uint64_t busy_nanoseconds;
    _Atomic uint64_t waiting_nanoseconds;   /* for fetches, and in MPI with no task pending */
    _Atomic uint64_t scheduler_nanoseconds; /* its thread's CPU time, as of its last sleep */
    _Atomic uint64_t phases;                /* calls of td_advance() */
} td_counters_t;

extern td_counters_t td_counters;

/* The tasks of one kernel that stayed for one reason. The texts outlive the kernel's module. */
typedef struct td_stay_count {
    struct td_stay_count *next_of_kernel, *_Atomic next;
    td_stay_t reason;
    _Atomic uint64_t tasks;
    uint64_t traced_tasks; /* the trace's */
    bool has_source;
    td_source_t first, culprit;
    char entry[]; /* clang's name of the kernel */
} td_stay_count_t;

/* Oldest first; the list only grows. */
extern td_stay_count_t *_Atomic td_stay_counts;

typedef struct {
    const char *keyword; /* part of the trace format */
    const char *cause, *remedy;
} td_stay_text_t;

extern const td_stay_text_t td_stay_texts[TD_STAY_REASONS];

/* For a task that stays; the culprit is as in td_verdict_t. The caller holds the data lock. */
void td_counters_note_stay(const td_task_t *task, const char *culprit);

void td_counters_print(void);
