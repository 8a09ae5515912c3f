/* pinning.h: ranges whose device address is known outside the runtime. The caller holds the data
 * lock.
 *
 * Such an address can be used at any time and by any kernel. So a pinned range remains on the
 * home device until it is unmapped, with all that its attached pointers lead to, and its tasks run
 * there.
 */
#pragma once

#include "data/range.h"

/* Waits, off the lock, for the tasks that use the ranges elsewhere. Fails with TD_ERR_NO_MEMORY or
 * TD_ERR_DEVICE, after which the process must stop. */
td_status_t td_pin(td_range_t *const *ranges, size_t count, td_stay_t reason);

/* Pins the range for the program, which may then have addresses in the home device's replica. */
td_status_t td_pin_hand_out(td_range_t *range);

/* Aims a pointer in one pinned range at another. */
void td_pin_aim(td_range_t *holder, td_attachment_t *attachment, td_range_t *target);

static inline char *td_pin_address(const td_range_t *range, uintptr_t host)
{
    return td_replica_address(td_replica_at(&range->handle, range->home), host);
}
