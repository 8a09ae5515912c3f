/* transfers.h: copies between the host's memory and replicas. The caller holds the data lock.
 *
 * Those of accelerators are only noted, and run when the caller lets go of the lock. A construct's
 * bookkeeping is thus one step, and other threads wait only for the ranges that are being copied.
 * A failure stops the process.
 */
#pragma once

#include "data/replica.h"

/* No other thread may be copying the range. A span is copied from or to its own address. */
void td_transfer_span(td_replica_t *replica, td_interval_t span, bool is_inward);
void td_transfer_pointer(td_replica_t *replica, td_interval_t slot, uintptr_t value);

/* Runs the noted ones now, off the lock. False if there were none. */
bool td_transfers_run(void);
