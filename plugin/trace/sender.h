/* sender.h: on all ranks but 0, aligns the clock and delivers batches. One thread at a time. */
#pragma once

#include "support/sleep.h"

#include <mpi.h>
#include <stdbool.h>

/* Returns once the clock is aligned. Without a thread, nothing is delivered before the end. */
void td_sender_start(MPI_Comm comm, td_time_t epoch, bool may_use_thread);

/* Returns once rank 0 has everything. */
void td_sender_finish(void);

/* For a process that exits without MPI_Finalize: tries briefly to deliver the rest. */
void td_sender_abandon(void);
