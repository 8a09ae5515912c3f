/* cut.h: where a loop may be cut. Pure.
 *
 * The borders depend on the loop alone, never on time or threads. So a reduction adds up the same
 * parts in every run, and vector code treats each iteration alike wherever a slice ends.
 */
#pragma once

#include "analysis/loop.h"

/* Of all the variables that a sliced kernel reduces. Each slice fills and adds a copy. */
enum { TD_LARGEST_REDUCTION = 64 << 10 };

/* One launch of a loop. */
typedef struct {
    uint64_t iterations;
    uint64_t chunk;      /* iterations that `dist_schedule` keeps together; at least 1 */
    uint64_t most_teams; /* that the program allows; or 0 */
    size_t reduced_bytes;
} td_extent_t;

/* The loop as `count` grains of `grain` iterations; the last may have fewer. A slice is one grain
 * if the loop has a reduction, and otherwise any run of them. */
typedef struct {
    uint64_t grain;
    uint32_t count;
} td_cut_t;

td_cut_t td_cut(const td_loop_t *loop, td_extent_t extent);
