/* resident.h: data that outlives a kernel, with OpenMP's reference counts.
 *
 * Environment 0 belongs to the ANY, CPU and OFFLOAD devices, and 1 + n to TARGETDART_DEVICE(n).
 * All resident data of an environment lives on one device of this rank, its anchor, and the tasks
 * that use it run there. The caller holds the data lock. Invalid clauses stop the process.
 */
#pragma once

#include "data/map.h"
#include "data/range.h"

enum { TD_ENVIRONMENTS = TD_MAX_DEVICES };

/* The environment's anchor; the first call makes the proposed device the anchor. */
int td_resident_anchor(int environment, int proposed);

/* These need the anchor. `enter` and `exit` wait, off the lock, for tasks that are in the way;
 * `enter` replaces the base of each TD_MAP_WANT_ADDRESS item by its device address. */
void td_resident_enter(int environment, const td_maps_t *maps);
void td_resident_exit(int environment, const td_maps_t *maps);
void td_resident_update(int environment, const td_maps_t *maps);

/* A `declare target` variable is resident for as long as its module is loaded. */
void td_resident_add_global(int environment, td_interval_t span, char *replica);
void td_resident_remove_global(int environment, uintptr_t host);

/* The range that the item refers to, or NULL. */
td_range_t *td_resident_find(int environment, const td_maps_t *maps, const td_map_t *map);

/* The range that holds the host address, or NULL. */
td_range_t *td_resident_at(int environment, uintptr_t host);

/* A device address that the program knows can be anywhere in a task's data. So every task of the
 * environment runs on the anchor while there is one. */
void td_resident_expose(int environment, td_range_t *range);
void td_resident_count_allocation(int environment, int change);
bool td_resident_has_exposed_addresses(int environment);
