/* placement.h: which CPUs of a node belong to which rank. Pure. */
#pragma once

#include <hwloc.h>
#include <stdbool.h>

typedef struct {
    hwloc_bitmap_t cpus; /* the caller frees it */
    int threads;         /* for a kernel on the CPU */
    int sharers;         /* ranks that may use the same CPUs as this one, itself included */
} td_share_t;

/* allowed[r] is where the node's rank r may run. Ranks with equal sets divide them, along the
 * machine's hierarchy and by whole cores if there are enough. More ranks than CPUs keep the whole
 * set and get one thread each. */
td_share_t td_placement_share(hwloc_topology_t topology, const hwloc_const_bitmap_t *allowed,
                              int ranks, int self);
