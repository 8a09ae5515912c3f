/* trace.h: the life of the trace, which follows the process and MPI. One thread at a time. Without
 * TD_TRACE, these do nothing.
 *
 * Threads record events (events.h) into a bounded buffer. Each rank sends that in batches to rank 0
 * (sender.h), which checks them and writes the file (collector.h).
 */
#pragma once

#include "support/status.h"

#include <mpi.h>

/* After the settings are loaded. Fails if the file cannot be written. */
td_status_t td_trace_open(void);

/* Collective. From now on, the function is called now and then to name the rank's devices. */
void td_trace_join(MPI_Comm world, void (*describe_devices)(void));

/* Collective, once all tasks are done. With several ranks, the trace ends here. */
void td_trace_leave(void);

/* At the exit of the process. Waits for no rank. */
void td_trace_close(void);
