/* reservation.h: lets tasks wait for device memory without deadlock. Any thread.
 *
 * A task takes all that it needs or nothing, so whoever holds memory is running and will give it
 * back. While one waits for room, later ones wait behind it.
 */
#pragma once

#include "support/status.h"

/* Calls take() until it does not fail for lack of memory, or no more can become free. On success,
 * td_reservation_end() must follow when the memory is given back. A take() that fails must free
 * what it has allocated: evicting that would pass for progress, for ever. */
td_status_t td_reservation_begin(int device, td_status_t (*take)(void *context), void *context);
void td_reservation_end(int device);
