/* reach.h: finds what a kernel can reach from its arguments and variables, what it may do there,
 * and whether that ties it to this rank. The caller holds the data lock. */
#pragma once

#include "data/builder.h"

/* Completes the builder's buffers, modes and verdict. Returns false if it had to wait first:
 * the builder is then void, since the lock may have been let go. */
bool td_reach_complete(td_builder_t *builder);
