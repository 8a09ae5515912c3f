#include "executor/placement.h"

/* hwloc numbers objects depth first, so neighbours in that order share caches and memory. */
static int count_in(hwloc_topology_t topology, hwloc_const_bitmap_t cpus, hwloc_obj_type_t type)
{
    int count = 0;
    for (hwloc_obj_t unit = NULL; (unit = hwloc_get_next_obj_by_type(topology, type, unit));) {
        count += hwloc_bitmap_intersects(unit->cpuset, cpus);
    }
    return count;
}

td_share_t td_placement_share(hwloc_topology_t topology, const hwloc_const_bitmap_t *allowed,
                              int ranks, int self)
{
    hwloc_const_bitmap_t own = allowed[self];
    td_share_t share = {.cpus = hwloc_bitmap_dup(own), .threads = 1};
    int position = 0;
    for (int rank = 0; rank < ranks; rank++) {
        bool is_same = hwloc_bitmap_isequal(allowed[rank], own);
        share.sharers += is_same;
        position += is_same && rank < self;
    }
    hwloc_obj_type_t type =
        count_in(topology, own, HWLOC_OBJ_CORE) >= share.sharers ? HWLOC_OBJ_CORE : HWLOC_OBJ_PU;
    int units = count_in(topology, own, type);
    if (units < share.sharers) {
        return share;
    }
    hwloc_bitmap_zero(share.cpus);
    int index = 0;
    for (hwloc_obj_t unit = NULL; (unit = hwloc_get_next_obj_by_type(topology, type, unit));) {
        if (hwloc_bitmap_intersects(unit->cpuset, own) &&
            index++ * share.sharers / units == position) {
            hwloc_bitmap_or(share.cpus, share.cpus, unit->cpuset);
        }
    }
    hwloc_bitmap_and(share.cpus, share.cpus, own);
    share.threads = hwloc_bitmap_weight(share.cpus);
    return share;
}
