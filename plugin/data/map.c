#include "data/map.h"

#include "support/log.h"

#include <stdio.h>

td_maps_t td_maps_near(const td_maps_t *maps, const td_map_t *map)
{
    enum { MOST_CLAUSE_ITEMS = 1024, MOST_MAPPER_ITEMS = 64 };
    if (maps->count <= MOST_CLAUSE_ITEMS) {
        return *maps;
    }
    size_t index = map - maps->items;
    size_t begin = index > MOST_MAPPER_ITEMS ? index - MOST_MAPPER_ITEMS : 0;
    size_t end = index + MOST_MAPPER_ITEMS < maps->count ? index + MOST_MAPPER_ITEMS : maps->count;
    return (td_maps_t){maps->items + begin, end - begin, maps->location, maps->journal};
}

const td_map_t *td_map_twin(const td_maps_t *maps, const td_map_t *map)
{
    for (const td_map_t *other = td_maps_near(maps, map).items; other < map; other++) {
        if (!td_map_has(map, TD_MAP_PARAMETER) && other->base == map->base && other->size > 0 &&
            !td_map_has(other, TD_MAP_LITERAL | TD_MAP_PRIVATE) &&
            td_map_has(other, TD_MAP_POINTEE) == td_map_has(map, TD_MAP_POINTEE)) {
            return other;
        }
    }
    return NULL;
}

void td_map_fatal(const td_maps_t *maps, const td_map_t *map, const char *problem)
{
    td_source_t source = td_source_of(maps->location), name = td_name_of(map->name);
    if (name.text[0] != '\0') {
        td_fatal("%s: %s %s", source.text, name.text, problem);
    }
    td_fatal("%s: the data at %p %s", source.text, (void *)map->begin, problem);
}

void td_map_require(const td_maps_t *maps, const td_map_t *map, td_status_t status)
{
    if (status != TD_OK) {
        char problem[128];
        snprintf(problem, sizeof problem, "(%zu bytes) cannot be mapped: %s", map->size,
                 td_status_text(status));
        td_map_fatal(maps, map, problem);
    }
}

void td_map_check_presence(const td_maps_t *maps, const td_map_t *map, bool is_mapped)
{
    if (!is_mapped && td_map_has(map, TD_MAP_PRESENT)) {
        td_map_fatal(maps, map, "has the 'present' modifier but is not mapped");
    }
}
