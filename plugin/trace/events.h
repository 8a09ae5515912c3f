/* events.h: what the runtime tells the trace. Any thread. Call the functions that are not inline
 * only if td_is_tracing(), unless they say otherwise, so that a job without a trace pays for one
 * test. */
#pragma once

#include "task/task.h"
#include "trace/record.h"
#include "trace/timing.h"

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

/* If td_is_timing(). On the thread that creates it, since only a task's origin knows its location
 * and label. */
void td_trace_task_created(const td_task_t *task);

/* The task that is created at that time follows a pause, in which the program has not waited for
 * the earlier ones. */
void td_trace_resume(td_time_t time);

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

/* The rank's sums, once they are final. */
void td_trace_conclusion(const td_times_t *times, const td_diagnosis_t *diagnosis);

typedef struct {
    td_timed_t what;
    int device;
    bool is_recorded;
} td_trace_block_t;

/* If td_is_timing(). With a name, the block is also a state in the trace. */
td_trace_block_t td_trace_enter_block(td_timed_t what, int device, const char *name,
                                      uint64_t bytes);
void td_trace_leave_block(const td_trace_block_t *block);

static inline void td_trace_clean_up_block(const td_trace_block_t *block)
{
    if (block->what != TD_TIMED_NOTHING && td_is_timing()) {
        td_trace_leave_block(block);
    }
}

/* These time and record the rest of the enclosing block. */
#define TD_TRACE_BLOCK(...)                                                                        \
    __attribute__((cleanup(td_trace_clean_up_block), unused))                                      \
    const td_trace_block_t traced_block =                                                          \
        td_is_timing() ? td_trace_enter_block(__VA_ARGS__) : (td_trace_block_t){0}

#define TD_TRACE_MPI_CALL() TD_TRACE_BLOCK(TD_TIMED_WAIT, TD_NO_DEVICE, __func__, 0)
#define TD_TRACE_LAUNCH(device) TD_TRACE_BLOCK(TD_TIMED_KERNEL, device, NULL, 0)
#define TD_TRACE_COPY(to, from, bytes)                                                             \
    TD_TRACE_BLOCK(TD_TIMED_COPY, (to) != TD_CPU ? (to) : (from),                                  \
                   (to) != TD_CPU ? "to device" : "from device", bytes)
