/* timing.h: this rank's meter, which runs for the summary and for a trace. Any thread. Call the
 * functions after the first only if td_is_timing(), so that other jobs pay for one test. */
#pragma once

#include "task/task.h"
#include "trace/figures.h"

/* Drops what has been measured so far, unless a task or a wait is under way. */
void td_timing_start(void);

extern atomic_bool td_timing_is_on;

static inline bool td_is_timing(void)
{
    return __builtin_expect(atomic_load_explicit(&td_timing_is_on, memory_order_relaxed), false);
}

typedef enum {
    TD_TIMED_NOTHING,
    TD_TIMED_TASK,
    TD_TIMED_WAIT,   /* a blocking MPI call, or a task of this rank that is not yet done */
    TD_TIMED_KERNEL, /* these two are an accelerator's */
    TD_TIMED_COPY,
} td_timed_t;

/* `change` is 1 at a start and -1 at an end. */
void td_timing_note(td_timed_t what, int device, int change);

/* Always. How much longer than `time` the task would have run without lent cores. */
td_time_t td_timing_help(const td_task_t *task, td_time_t time);

/* The time is that of a whole device. */
void td_timing_add_run(const td_task_t *task, td_time_t time);

/* The nanoseconds that the task would have added to the whole rank's time. */
void td_timing_add_sent(double time);

/* The program has ended, and the rank only serves others from now on. */
void td_timing_end_program(void);

/* Accelerators are then added one by one. */
td_times_t td_timing_read(int cpu_threads);
void td_timing_add_accelerator(td_times_t *times, int device);
