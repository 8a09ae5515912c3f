#include "data/resident.h"

#include "data/claims.h"
#include "data/lock.h"
#include "data/room.h"
#include "support/log.h"

#include <stdio.h>

typedef struct {
    td_intervals_t ranges;
    bool has_anchor;
    int anchor;
    long exposed_addresses;
} environment_t;

static environment_t environments[TD_ENVIRONMENTS];

static void require(td_status_t status, const td_maps_t *maps, const td_map_t *map)
{
    if (status != TD_OK) {
        char problem[128];
        snprintf(problem, sizeof problem, "(%zu bytes) cannot be mapped: %s", map->size,
                 td_status_text(status));
        td_map_fatal(maps, map, problem);
    }
}

int td_resident_anchor(int environment, int proposed)
{
    environment_t *state = &environments[environment];
    if (!state->has_anchor) {
        state->has_anchor = true;
        state->anchor = proposed;
    }
    return state->anchor;
}

static td_range_t *overlapping(int environment, td_interval_t span)
{
    return (td_range_t *)td_intervals_find(&environments[environment].ranges, span);
}

td_range_t *td_resident_at(int environment, uintptr_t host)
{
    return overlapping(environment, (td_interval_t){host, host + 1});
}

static td_range_t *look_up(int environment, const td_map_t *map)
{
    if (map->size > 0) {
        return overlapping(environment, td_map_span(map));
    }
    /* A bare pointer also matches a section that starts behind it, such as p[10:5]. */
    td_range_t *range =
        (td_range_t *)td_intervals_from(&environments[environment].ranges, map->begin);
    bool matches =
        range != NULL && (range->span.begin <= map->begin || range->origin <= map->begin);
    return matches ? range : NULL;
}

static bool covers(const td_range_t *range, const td_map_t *map)
{
    return map->size == 0 || td_interval_contains(range->span, td_map_span(map));
}

static void check_presence(const td_range_t *range, const td_maps_t *maps, const td_map_t *map)
{
    if (range == NULL && td_map_has(map, TD_MAP_PRESENT)) {
        td_map_fatal(maps, map, "has the 'present' modifier but is not mapped");
    }
}

td_range_t *td_resident_find(int environment, const td_maps_t *maps, const td_map_t *map)
{
    td_range_t *range = look_up(environment, map);
    check_presence(range, maps, map);
    if (range != NULL && !covers(range, map) && !td_map_has(map, TD_MAP_IMPLICIT)) {
        td_map_fatal(maps, map, "overlaps a mapped section without lying inside it");
    }
    return range;
}

static td_range_t *add_range(int environment, td_range_t fields)
{
    td_range_t *range = td_allocate(sizeof *range);
    *range = fields;
    range->device = environments[environment].anchor;
    td_intervals_add(&environments[environment].ranges, &range->span);
    return range;
}

static void remove_range(int environment, td_range_t *range)
{
    td_intervals_remove(&environments[environment].ranges, &range->span);
    environments[environment].exposed_addresses -= range->has_escaped;
    td_range_destroy(range);
}

/* A member shares the count of its struct, but a member's pointee has its own. */
static bool is_counted(const td_map_t *map)
{
    return !td_map_has(map, TD_MAP_MEMBER) || td_map_has(map, TD_MAP_POINTEE);
}

static td_status_t create_replica(void *context)
{
    td_range_t *range = context;
    return td_block_create(range->device, range->span.begin, range->span.end - range->span.begin,
                           &range->replica);
}

/* Off the lock, which the running tasks may need in order to finish. */
static td_status_t wait_for_replica(td_range_t *fields)
{
    td_data_unlock();
    td_status_t status = td_room_enter(fields->device, create_replica, fields);
    if (status == TD_OK) {
        td_room_leave(fields->device);
    }
    td_data_lock();
    return status;
}

static td_range_t *map_item(int environment, const td_maps_t *maps, const td_map_t *map)
{
    td_range_t *range = td_resident_find(environment, maps, map);
    td_range_t fields = {.span = td_map_span(map),
                         .origin = td_map_origin(map),
                         .device = environments[environment].anchor,
                         .references = 1};
    if (range == NULL && map->size > 0 && create_replica(&fields) != TD_OK) {
        require(wait_for_replica(&fields), maps, map);
        range = td_resident_find(environment, maps, map);
        if (range != NULL) {
            td_block_destroy(fields.device, fields.replica);
        }
    }
    if (range == NULL && map->size > 0) {
        range = add_range(environment, fields);
    } else if (range != NULL && is_counted(map)) {
        range->references++;
    }
    if (range != NULL && td_map_has(map, TD_MAP_TO) && covers(range, map) &&
        (td_map_has(map, TD_MAP_ALWAYS) || (range->references == 1 && !range->is_global))) {
        require(td_range_copy_in(range, td_map_span(map)), maps, map);
    }
    return range;
}

static bool enter_must_wait(int environment, const td_maps_t *maps)
{
    for (const td_map_t *map = maps->items; map < maps->items + maps->count; map++) {
        if (map->size > 0 && look_up(environment, map) == NULL &&
            td_claims_overlap(td_map_span(map))) {
            return true;
        }
    }
    return false;
}

void td_resident_enter(int environment, const td_maps_t *maps)
{
    while (enter_must_wait(environment, maps)) {
        td_data_wait();
    }
    for (td_map_t *map = maps->items; map < maps->items + maps->count; map++) {
        if (td_map_has(map, TD_MAP_LITERAL)) {
            continue;
        }
        td_range_t *range = map_item(environment, maps, map);
        const td_map_t *twin = td_map_has(map, TD_MAP_POINTEE) ? td_map_twin(maps, map) : NULL;
        if (twin != NULL && map->size > 0 && range != look_up(environment, twin)) {
            td_map_fatal(maps, map, TD_MAP_SPLIT);
        }
        uintptr_t address = td_map_origin(map);
        if (range != NULL) {
            address = (uintptr_t)td_range_address(range, address);
            td_range_t *holder =
                td_map_has(map, TD_MAP_POINTEE) ? td_resident_at(environment, map->base) : NULL;
            require(holder != NULL ? td_range_attach(holder, map->base, address) : TD_OK, maps,
                    map);
        }
        if (td_map_has(map, TD_MAP_WANT_ADDRESS)) {
            map->base = address;
            if (range != NULL) {
                td_resident_expose(environment, range);
            }
        }
    }
}

static td_range_t *range_to_leave(int environment, const td_map_t *map)
{
    td_range_t *range = td_map_has(map, TD_MAP_LITERAL) ? NULL : look_up(environment, map);
    return range != NULL && (covers(range, map) || td_map_has(map, TD_MAP_IMPLICIT)) ? range : NULL;
}

/* A range that may end here must outlive the tasks that use it, and take their results home. */
static bool exit_must_wait(int environment, const td_maps_t *maps)
{
    for (const td_map_t *map = maps->items; map < maps->items + maps->count; map++) {
        const td_range_t *range = range_to_leave(environment, map);
        if (range == NULL || range->tasks == 0 || range->is_global) {
            continue;
        }
        size_t releases = 0;
        for (const td_map_t *other = maps->items; other < maps->items + maps->count; other++) {
            releases += is_counted(other) && range_to_leave(environment, other) == range;
        }
        if (td_map_has(map, TD_MAP_DELETE) || releases >= range->references) {
            return true;
        }
    }
    return false;
}

void td_resident_exit(int environment, const td_maps_t *maps)
{
    while (exit_must_wait(environment, maps)) {
        td_data_wait();
    }
    const td_map_t *end = maps->items + maps->count;
    for (const td_map_t *map = maps->items; map < end; map++) {
        td_range_t *range = range_to_leave(environment, map);
        check_presence(range, maps, map);
        if (range != NULL && td_map_has(map, TD_MAP_DELETE)) {
            range->references = 0;
        } else if (range != NULL && is_counted(map) && range->references > 0) {
            range->references--;
        }
    }
    for (const td_map_t *map = maps->items; map < end; map++) {
        const td_range_t *range = range_to_leave(environment, map);
        if (range != NULL && td_map_has(map, TD_MAP_FROM) && covers(range, map) &&
            (td_map_has(map, TD_MAP_ALWAYS) || (range->references == 0 && !range->is_global))) {
            require(td_range_copy_out(range, td_map_span(map)), maps, map);
        }
    }
    for (const td_map_t *map = maps->items; map < end; map++) {
        td_range_t *range = range_to_leave(environment, map);
        if (range != NULL && range->references == 0 && !range->is_global) {
            remove_range(environment, range);
        }
    }
}

void td_resident_update(int environment, const td_maps_t *maps)
{
    for (const td_map_t *map = maps->items; map < maps->items + maps->count; map++) {
        const td_range_t *range = look_up(environment, map);
        range = range != NULL && covers(range, map) ? range : NULL;
        check_presence(range, maps, map);
        if (range != NULL && td_map_has(map, TD_MAP_TO)) {
            require(td_range_copy_in(range, td_map_span(map)), maps, map);
        }
        if (range != NULL && td_map_has(map, TD_MAP_FROM)) {
            require(td_range_copy_out(range, td_map_span(map)), maps, map);
        }
    }
}

void td_resident_add_global(int environment, td_interval_t span, char *replica)
{
    if (overlapping(environment, span) == NULL) {
        add_range(environment, (td_range_t){.span = span,
                                            .origin = span.begin,
                                            .replica = {.address = replica},
                                            .is_global = true});
    }
}

void td_resident_remove_global(int environment, uintptr_t host)
{
    td_range_t *range = NULL;
    while ((range = td_resident_at(environment, host)) != NULL && range->tasks > 0) {
        td_data_wait();
    }
    if (range != NULL) {
        remove_range(environment, range);
    }
}

void td_resident_expose(int environment, td_range_t *range)
{
    environments[environment].exposed_addresses += !range->has_escaped;
    range->has_escaped = true;
}

void td_resident_count_allocation(int environment, int change)
{
    environments[environment].exposed_addresses += change;
}

bool td_resident_has_exposed_addresses(int environment)
{
    return environments[environment].exposed_addresses > 0;
}
