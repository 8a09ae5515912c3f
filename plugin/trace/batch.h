/* batch.h: this rank's events since the last batch, with its totals, on the job's clock. One thread
 * at a time, except where noted. */
#pragma once

#include "trace/clock.h"
#include "trace/record.h"

/* From now on, the function is called before each batch to add what is new of the devices. */
void td_batch_set_describer(void (*describe_devices)(void));

/* A large job delivers less often, so that rank 0 gets no more than a batch a millisecond. */
void td_batch_set_ranks(int ranks);

void td_batch_set_clock(td_clock_t clock);

/* Any thread. */
td_time_t td_trace_job_time(td_time_t own_time);

/* The time to wait for td_trace_wakeup before asking again; 0 if a batch is due. */
td_time_t td_batch_due_in(void);

/* Valid until the next call. `is_done` marks the last of a rank that ends in good order. */
const td_bytes_t *td_batch_take(bool is_done);
