#include "data/map.h"

#include "support/log.h"

#include <stdio.h>
#include <string.h>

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

static td_source_t position_in(const char *text, int file_index)
{
    td_source_t source = {"unknown:0:0"};
    field_t file = field_of(text, file_index), line = field_of(text, 2), column = field_of(text, 3);
    if (file.length > 0) {
        snprintf(source.text, sizeof source.text, "%.*s:%.*s:%.*s", file.length, file.text,
                 line.length, line.text, column.length, column.text);
    }
    return source;
}

td_source_t td_position_of(const char *location)
{
    return position_in(location, 0);
}

td_source_t td_declaration_of(const char *name)
{
    return position_in(name, 1);
}

bool td_source_is_known(const char *location)
{
    return field_of(location, 0).length > 0;
}

td_source_t td_name_of(const char *name)
{
    td_source_t variable;
    field_t field = *name == ';' ? field_of(name, 0) : (field_t){name, (int)strlen(name)};
    snprintf(variable.text, sizeof variable.text, "%.*s", field.length, field.text);
    return variable;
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
