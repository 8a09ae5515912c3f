/* bounds.h: how a GPU kernel learns which part of its loop to run. Shared by the access pass and
 * the plugin.
 *
 * A kernel's first parameter points to LLVM's launch environment, or is all ones. For a shard it
 * points to a td_shard_bounds_t, which starts with such an environment. The address tells them
 * apart, so the kernel keeps its signature, and launches share nothing.
 */
#pragma once

#include <stdint.h>

/* The last bits of that address. The driver aligns LLVM's allocations to 256 bytes. */
enum { TD_BOUNDS_MASK = 15, TD_BOUNDS_TAG = 8 };

/* Where one variable of the teams' reduction goes, in place of its original. */
typedef struct {
    uint64_t address, size;
} td_part_t;

typedef struct {
    uint64_t counters, records; /* LLVM's, for that reduction: zero, and the address of its room */
    uint64_t first, last;       /* iterations, counted from 0 */
    uint64_t has_last;          /* 1 if the whole loop ends there too */
    td_part_t parts[];          /* for each slot of td_loop_t */
} td_shard_bounds_t;
