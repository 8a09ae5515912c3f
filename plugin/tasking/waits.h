/* waits.h: makes OpenMP's waits cover the depnodes, and lets their threads sleep. */
#pragma once

#include "tasking/depnodes.h"

#include <stdint.h>

/* Whether the calling thread may create depnodes. */
bool td_waits_can_cover(int32_t thread);

/* Whether libomp may have unfinished tasks of its team. A team of one thread within another also
 * sees the counts of that one. */
bool td_waits_may_queue(int32_t thread, const td_context_t *context);

/* It has created a depnode. */
void td_waits_cover(int32_t thread, const td_context_t *context);

/* May hold the calling thread back; see throttle.c. */
void td_throttle_on_new_region(int32_t thread);
