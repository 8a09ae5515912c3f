/* counters.h: what this rank has done, for TD_SUMMARY and the trace. Any thread. */
#pragma once

#include "task/task.h"

#include <stdatomic.h>

typedef struct {
    _Atomic uint64_t created, run_on_cpu, run_on_accelerators;
    _Atomic uint64_t split, shards;     /* launches, and the tasks that they became */
    _Atomic uint64_t shard_nanoseconds; /* of `busy`, whoever created them */
    _Atomic uint64_t
        relief_nanoseconds; /* that its tasks which ran elsewhere would have taken here */
    _Atomic uint64_t sent, received, bytes_sent, bytes_received;
    _Atomic uint64_t refused_for_memory, refused_for_code; /* offers of this rank's tasks */
    _Atomic uint64_t returned;                             /* by other ranks, without having run */
    _Atomic uint64_t run_again;                            /* because they were overdue there */
    _Atomic uint64_t transfers;                            /* of data, that have ended */
    _Atomic uint64_t busy_nanoseconds;
    _Atomic uint64_t waiting_nanoseconds;  /* for fetches, and in MPI with no task pending */
    _Atomic uint64_t progress_nanoseconds; /* its thread's CPU time, as of its last sleep */
    _Atomic uint64_t sliced, slices, run_on_lent_cores;
    _Atomic uint64_t borrowed_nanoseconds, lent_nanoseconds; /* of cores */
    _Atomic uint64_t phases;                                 /* calls of td_advance() */
} td_counters_t;

extern td_counters_t td_counters;

/* The tasks of one kernel that met some fate for one reason. The texts outlive its module. */
typedef struct td_reason_count {
    struct td_reason_count *next_of_kernel, *_Atomic next;
    const td_kernel_t *kernel;
    int reason;                          /* such as a td_stay_t */
    _Atomic uint64_t tasks, nanoseconds; /* the latter only of kept tasks */
    uint64_t traced_tasks;               /* the trace's */
    td_source_t first, culprit;          /* either may be empty */
} td_reason_count_t;

/* Oldest first; the lists only grow. */
extern td_reason_count_t *_Atomic td_stay_counts, *_Atomic td_whole_counts,
    *_Atomic td_unsplit_counts, *_Atomic td_kept_counts;

/* In one of a kernel's lists; or NULL. */
td_reason_count_t *td_counters_find(td_reason_count_t *count, int reason);

typedef struct {
    const char *keyword; /* part of the trace format */
    const char *cause, *remedy;
} td_reason_text_t;

extern const td_reason_text_t td_stay_texts[TD_STAY_REASONS], td_whole_texts[TD_WHOLE_REASONS];

/* For a task that stays; the culprit is as in td_verdict_t. */
void td_counters_note_stay(const td_task_t *task, const char *culprit);

/* For a task that has run on the CPU for that time. */
void td_counters_note_slices(const td_task_t *task, td_time_t time);

/* Why a blocking region that runs in slices is not split among devices and ranks. */
typedef enum {
    TD_UNSPLIT_NO_FORMULA,
    TD_UNSPLIT_GPU_CODE,
    TD_UNSPLIT_EXTENT,
    TD_UNSPLIT_REDUCTION,
    TD_UNSPLIT_DEFERRED_REDUCTION,
    TD_UNSPLIT_CLAUSE,
    TD_UNSPLIT_OVERLAP,
    TD_UNSPLIT_UNBOUNDED,
    TD_UNSPLIT_ATOMIC,
    TD_UNSPLIT_CALL,
    TD_UNSPLIT_TOO_LARGE,
} td_unsplit_t;

extern const td_reason_text_t td_unsplit_texts[];

void td_counters_note_unsplit(const td_task_t *task, td_unsplit_t reason, const char *culprit);

/* For a task that ran on its own rank; see scheduler/diagnosis.h. */
void td_counters_note_kept(const td_task_t *task, int reason, td_time_t time);
