/* map.h: the map clauses of one construct, and errors that name them. */
#pragma once

#include "support/intervals.h"
#include "support/status.h"
#include "llvm/location.h"

#include <stddef.h>

enum {
    TD_MAP_TO = 1 << 0,
    TD_MAP_FROM = 1 << 1,
    TD_MAP_ALWAYS = 1 << 2,
    TD_MAP_DELETE = 1 << 3,
    TD_MAP_POINTEE = 1 << 4,      /* base is the address of the pointer to the section */
    TD_MAP_PARAMETER = 1 << 5,    /* the kernel takes it as an argument */
    TD_MAP_WANT_ADDRESS = 1 << 6, /* use_device_ptr or use_device_addr */
    TD_MAP_PRIVATE = 1 << 7,
    TD_MAP_LITERAL = 1 << 8, /* base is a value; with POINTEE, a lambda's capture */
    TD_MAP_IMPLICIT = 1 << 9,
    TD_MAP_PRESENT = 1 << 12,
    TD_MAP_HOLD = 1 << 13,
    TD_MAP_MEMBER = 1 << 14,    /* of a struct that an earlier item covers */
    TD_MAP_UNCOUNTED = 1 << 15, /* leaves the reference count alone */
    TD_MAP_UNWRITTEN = 1 << 16, /* was also TD_MAP_FROM, but the kernel only reads it */
};

typedef struct {
    uintptr_t base;  /* what the kernel indexes from */
    uintptr_t begin; /* of the section */
    size_t size;
    unsigned flags;
    const char *name; /* as clang writes it, or NULL */
} td_map_t;

typedef struct td_journal td_journal_t;

typedef struct {
    td_map_t *items;
    size_t count;
    const char *location;  /* as clang writes it */
    td_journal_t *journal; /* of a data construct that is observed, or NULL */
} td_maps_t;

#define TD_FOR_EACH_ITEM(map, maps)                                                                \
    for (td_map_t *map = (maps)->items; map < (maps)->items + (maps)->count; map++)

/* Whether the item has any of the flags. */
static inline bool td_map_has(const td_map_t *map, unsigned flags)
{
    return (map->flags & flags) != 0;
}

static inline td_interval_t td_map_span(const td_map_t *map)
{
    return (td_interval_t){map->begin, map->begin + map->size};
}

/* For an item without data: whether it is a section of length 0, and not a bare pointer. */
static inline bool td_map_is_empty_section(const td_map_t *map)
{
    return td_map_has(map, TD_MAP_TO | TD_MAP_FROM) &&
           !td_map_has(map, TD_MAP_IMPLICIT | TD_MAP_LITERAL);
}

/* The items that can come from the same clauses as this one. A mapper may have added millions. */
td_maps_t td_maps_near(const td_maps_t *maps, const td_map_t *map);

/* The host address that the section is indexed from. */
static inline uintptr_t td_map_origin(const td_map_t *map)
{
    return td_map_has(map, TD_MAP_POINTEE) ? *(const uintptr_t *)map->base : map->base;
}

/* An earlier section that the kernel reaches through the same pointer as this one, or NULL. The two
 * must keep their distance on a device. */
const td_map_t *td_map_twin(const td_maps_t *maps, const td_map_t *map);

#define TD_MAP_SPLIT "is mapped apart from another section of its array; map one that covers both"

/* Stops the process; the problem completes a sentence that starts with the item's name. */
_Noreturn void td_map_fatal(const td_maps_t *maps, const td_map_t *map, const char *problem);

/* These stop the process on a failure. */
void td_map_require(const td_maps_t *maps, const td_map_t *map, td_status_t status);
void td_map_check_presence(const td_maps_t *maps, const td_map_t *map, bool is_mapped);
