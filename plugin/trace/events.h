/* events.h: what the runtime tells the trace. Any thread. Call the functions that are not inline
 * only if td_is_tracing(), so that a job without a trace pays for one test. */
#pragma once

#include "task/task.h"
#include "trace/record.h"

extern atomic_bool td_trace_is_on;

static inline bool td_is_tracing(void)
{
    return __builtin_expect(atomic_load_explicit(&td_trace_is_on, memory_order_relaxed), false);
}

/* Before the device's first task, and again if its threads change. The speed is in CPU threads. */
void td_trace_device(int device, td_device_kind_t kind, int threads, double speed,
                     const char *model);

/* Also without a trace. The next task that the calling thread creates shows this text, which may
 * have any bytes and is cut at TD_LONGEST_TRACE_TEXT. NULL or "" withdraws it. */
void td_trace_label_next(const char *text);

/* On the thread that creates it, since only a task's origin knows its location and label. */
void td_trace_task_created(const td_task_t *task);

/* The index is that of an accelerator's executor. On the CPU, a task takes the first free track. */
void td_trace_task_begin(const td_task_t *task, int device, int index);

/* `held` is 0 if the task has not run. */
void td_trace_task_end(const td_task_t *task, int cpu_threads, td_time_t held, td_time_t now);

/* One of this rank's cores has been lent to that rank of the job. */
void td_trace_loan(int core, int borrower, td_time_t began, td_time_t now);

/* Ends now, on this rank. It began at that time of the job. */
void td_trace_link(td_link_kind_t kind, int from_rank, td_time_t began, uint64_t serial,
                   uint64_t bytes);

void td_trace_record_phase(const char *function, uint64_t number);

static inline void td_trace_phase(const char *function, uint64_t number)
{
    if (td_is_tracing()) {
        td_trace_record_phase(function, number);
    }
}

/* A copy if it has bytes, and otherwise an MPI call. Returns whether it is recorded and must be
 * ended; of nested ones, only the outermost is. */
bool td_trace_call_begin(const char *name, uint64_t bytes);
void td_trace_call_end(void);

static inline void td_trace_leave_block(const bool *is_recorded)
{
    if (*is_recorded && td_is_tracing()) {
        td_trace_call_end();
    }
}

/* Records the rest of the enclosing block. */
#define TD_TRACE_BLOCK(name, bytes)                                                                \
    __attribute__((cleanup(td_trace_leave_block), unused)) const bool is_block_recorded =          \
        td_is_tracing() && td_trace_call_begin(name, bytes)

#define TD_TRACE_MPI_CALL() TD_TRACE_BLOCK(__func__, 0)
