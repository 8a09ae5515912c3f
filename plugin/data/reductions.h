/* reductions.h: finds the buffers that a task only reduces into, so that it can compute a part of
 * its own; see hazards.h. The caller holds the data lock. */
#pragma once

#include "data/builder.h"

/* For an analysed kernel. Returns false after a wait, which voids the builder. */
bool td_reductions_find(td_builder_t *builder);
