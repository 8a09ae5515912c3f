/* collector.h: on rank 0, brings all batches into the trace file. One thread at a time. */
#pragma once

#include "support/status.h"

#include <mpi.h>
#include <stdbool.h>

/* For the process that is alone, or expects to become rank 0. Opens the file, but replaces an older
 * trace only at the first event, or when the ranks have joined. */
td_status_t td_collector_start(const char *path);

/* The process has turned out to be rank 0. Fails if it cannot have the file. */
td_status_t td_collector_claim(const char *path);

/* After the claim. Returns once all clocks are aligned. The hosts have TD_HOST_NAME_SIZE bytes
 * each. Without a thread, the other ranks are heard only at the end. */
void td_collector_join(MPI_Comm comm, const char *hosts, bool may_use_thread);

/* The process has turned out to be another rank. */
void td_collector_resign(void);

/* Completes the trace. If `awaits_ranks`, that is once all the others have finished. */
void td_collector_finish(bool awaits_ranks);
