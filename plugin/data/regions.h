/* regions.h: turns a kernel's footprint into the regions of its buffers. The caller holds the data
 * lock.
 *
 * A buffer counts as a whole if its parts cannot be told apart safely: it has pointers or a fixed
 * address, or the kernel may synchronise through it.
 */
#pragma once

#include "data/builder.h"

/* What of a launch runs; see analysis/footprint.h. */
typedef struct {
    enum { TD_SCOPE_LAUNCH, TD_SCOPE_ITERATIONS, TD_SCOPE_ENDING } kind;
    uint64_t first, count;
} td_scope_t;

/* Whether the kernel has a formula, and it is worth evaluating. */
bool td_regions_are_wanted(const td_builder_t *builder);

/* These two need a formula. The first replaces the builder's regions. */
void td_regions_find(td_builder_t *builder, td_scope_t scope);
bool td_regions_extent(const td_builder_t *builder, uint64_t *iterations_p, uint64_t *chunk_p);

/* The buffer, or with TD_NO_BUFFER each, counts as a whole again. */
void td_regions_drop(td_builder_t *builder, size_t buffer);

const td_region_t *td_regions_of(const td_builder_t *builder, size_t buffer, size_t *count_p);

/* The widest access of the last footprint that touches the span of the buffer. */
td_touch_t td_regions_blame(size_t buffer, td_interval_t span);
