#include "data/map.h"

#include "support/log.h"

#include <stdio.h>
#include <string.h>

const td_map_t *td_map_twin(const td_maps_t *maps, const td_map_t *map)
{
    for (const td_map_t *other = maps->items; other < map; other++) {
        if (!td_map_has(map, TD_MAP_PARAMETER) && other->base == map->base && other->size > 0 &&
            !td_map_has(other, TD_MAP_LITERAL | TD_MAP_PRIVATE) &&
            td_map_has(other, TD_MAP_POINTEE) == td_map_has(map, TD_MAP_POINTEE)) {
            return other;
        }
    }
    return NULL;
}

typedef struct {
    const char *text;
    int length;
} field_t;

/* Clang's strings are fields after semicolons, with "unknown" for what needs -g. */
static field_t field_of(const char *text, int index)
{
    for (int i = 0; i <= index && text != NULL; i++) {
        text = strchr(text, ';');
        text = text != NULL ? text + 1 : NULL;
    }
    if (text == NULL || strncmp(text, "unknown;", 8) == 0) {
        return (field_t){"", 0};
    }
    return (field_t){text, (int)strcspn(text, ";")};
}

td_source_t td_source_of(const char *location)
{
    td_source_t source = {"unknown line (compile with -g)"};
    field_t file = field_of(location, 0), line = field_of(location, 2);
    if (file.length > 0) {
        snprintf(source.text, sizeof source.text, "%.*s:%.*s", file.length, file.text, line.length,
                 line.text);
    }
    return source;
}

void td_map_fatal(const td_maps_t *maps, const td_map_t *map, const char *problem)
{
    td_source_t source = td_source_of(maps->location);
    field_t name = field_of(map->name, 0);
    if (name.length > 0) {
        td_fatal("%s: %.*s %s", source.text, name.length, name.text, problem);
    }
    td_fatal("%s: the data at %p %s", source.text, (void *)map->begin, problem);
}
