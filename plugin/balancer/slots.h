/* slots.h: sending to ranks that run a fixed number of tasks at once; see rtl/ensemble.h. */
#pragma once

#include <stdbool.h>

/* Any thread, once. */
void td_slots_set(const int *cpu_slots);

/* The progress thread, once they are set. Offers queued tasks to the ranks with more slots than
 * tasks of ours. Returns whether some slot is still free. */
bool td_slots_fill(void);
