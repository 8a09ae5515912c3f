/* environment.h: the ranges that are mapped in each data environment. The caller holds the data
 * lock.
 *
 * Environment 0 belongs to the ANY, CPU and OFFLOAD devices, and 1 + n to TARGETDART_DEVICE(n).
 * Whatever must have one fixed address lives on one device of this rank, the home device.
 */
#pragma once

#include "data/map.h"
#include "data/range.h"

enum { TD_ENVIRONMENTS = TD_MAX_DEVICES };

typedef struct {
    td_intervals_t ranges;
    long handed_out; /* ranges and allocations at home whose addresses the program knows */
    long kept;       /* those whose addresses kernels may have stored */
    int home;
    bool has_home;
    bool has_own_addresses; /* of a kernel's heap, code or constants, or from the GPU's driver */
} td_environment_t;

extern td_environment_t td_environments[TD_ENVIRONMENTS];

/* The environment's home device. The first call takes the proposed one. */
int td_environment_home(int environment, int proposed);

/* Whether a pointer that no clause has attached may still be a valid device address. */
static inline bool td_environment_has_loose_addresses(int environment)
{
    const td_environment_t *state = &td_environments[environment];
    return state->handed_out + state->kept > 0 || state->has_own_addresses;
}

/* Needs the home device. The range must overlap no other. */
void td_environment_add(int environment, td_range_t *range);

/* Destroys the range, which must have no users. */
void td_environment_remove(td_range_t *range);

/* Each returns NULL if there is no such range. */
td_range_t *td_environment_overlapping(int environment, td_interval_t span);
td_range_t *td_environment_at(int environment, uintptr_t host);
td_range_t *td_environment_target_of(int environment, const td_attachment_t *attachment);

/* The range that the item refers to, at least in part. */
td_range_t *td_environment_look_up(int environment, const td_map_t *map);

/* The same, but stops the process if the item cannot be mapped. */
td_range_t *td_environment_find(int environment, const td_maps_t *maps, const td_map_t *map);

static inline bool td_range_covers(const td_range_t *range, const td_map_t *map)
{
    return map->size == 0 || td_interval_contains(range->span, td_map_span(map));
}
