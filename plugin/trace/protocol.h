/* protocol.h: the messages between each rank and rank 0, on a communicator of the trace's own.
 *
 * Rank 0 answers each, and a rank sends nothing more until then. That bounds what is under way, and
 * makes a slow disk fill the ranks' own buffers.
 */
#pragma once

#include "support/sleep.h"

enum { TD_COLLECTOR = 0, TD_HOST_NAME_SIZE = 72 };

typedef enum {
    TD_TAG_PING,       /* an int64_t: how many more will follow at once */
    TD_TAG_BATCH,      /* records */
    TD_TAG_LAST_BATCH, /* sent in MPI_Finalize */
    TD_TAG_ANSWER      /* a td_time_t: rank 0's clock */
} td_trace_tag_t;

/* For a wait in which no one measures time: doubling, since each wake-up disturbs a kernel. */
static inline td_time_t td_trace_nap(td_time_t waited, td_time_t longest)
{
    td_time_t nap = 200 * TD_MICROSECOND + waited;
    return nap < longest ? nap : longest;
}
