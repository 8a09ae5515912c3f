#include "data/environment.h"

td_environment_t td_environments[TD_ENVIRONMENTS];

int td_environment_home(int environment, int proposed)
{
    td_environment_t *state = &td_environments[environment];
    if (!state->has_home) {
        state->has_home = true;
        state->home = proposed;
    }
    return state->home;
}

void td_environment_add(int environment, td_range_t *range)
{
    range->environment = environment;
    range->home = td_environments[environment].home;
    td_intervals_add(&td_environments[environment].ranges, &range->span);
}

void td_environment_remove(td_range_t *range)
{
    td_environment_t *state = &td_environments[range->environment];
    td_intervals_remove(&state->ranges, &range->span);
    state->handed_out -= range->handle.is_handed_out;
    state->kept -= range->pin != TD_MAY_MOVE;
    td_range_destroy(range);
}

td_range_t *td_environment_overlapping(int environment, td_interval_t span)
{
    return (td_range_t *)td_intervals_find(&td_environments[environment].ranges, span);
}

td_range_t *td_environment_at(int environment, uintptr_t host)
{
    return td_environment_overlapping(environment, (td_interval_t){host, host + 1});
}

td_range_t *td_environment_target_of(int environment, const td_attachment_t *attachment)
{
    td_range_t *range = td_environment_at(environment, attachment->target);
    return range != NULL && range->serial == attachment->target_serial ? range : NULL;
}

td_range_t *td_environment_look_up(int environment, const td_map_t *map)
{
    if (map->size > 0) {
        return td_environment_overlapping(environment, td_map_span(map));
    }
    /* A bare pointer also matches a section that starts behind it, such as p[10:5]. */
    td_range_t *range =
        (td_range_t *)td_intervals_from(&td_environments[environment].ranges, map->begin);
    bool matches =
        range != NULL && (range->span.begin <= map->begin || range->origin <= map->begin);
    return matches ? range : NULL;
}

td_range_t *td_environment_find(int environment, const td_maps_t *maps, const td_map_t *map)
{
    td_range_t *range = td_environment_look_up(environment, map);
    td_map_check_presence(maps, map, range != NULL);
    if (range != NULL && !td_range_covers(range, map) && !td_map_has(map, TD_MAP_IMPLICIT)) {
        td_map_fatal(maps, map, "overlaps a mapped section without lying inside it");
    }
    return range;
}
