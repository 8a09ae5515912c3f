/* seats.h: lending to ranks that run a fixed number of tasks at once; see rtl/ensemble.h. */
#pragma once

#include <stdbool.h>

/* Any thread, once. */
void td_seats_set(const int *cpu_seats);

/* The scheduler's thread, once they are set. Offers queued tasks to the ranks with more seats than
 * tasks of ours. Returns whether some seat is still free. */
bool td_seats_fill(void);
