/* waits.h: makes OpenMP's waits cover the depnodes, and lets their threads sleep. */
#pragma once

#include "tasking/depnodes.h"

/* Whether the calling thread may create depnodes. */
bool td_waits_can_cover(int32_t thread);

/* It has created one. */
void td_waits_cover(int32_t thread, const td_context_t *context);
