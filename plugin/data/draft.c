#include "data/draft.h"

#include "data/environment.h"

#include <stdlib.h>

/* Inputs up to this size are copied into the task, which is cheaper than sharing them. */
enum { LARGEST_SNAPSHOT = 256 };

const char *td_sketch_name(const td_sketch_t *sketch)
{
    if (sketch->range != NULL && sketch->range->variable != NULL) {
        return sketch->range->variable->name;
    }
    return sketch->map != NULL ? sketch->map->name : NULL;
}

bool td_sketch_is_snapshot(const td_sketch_t *sketch)
{
    return sketch->range == NULL && (sketch->flags & (TD_MAP_TO | TD_MAP_FROM)) == TD_MAP_TO &&
           ((sketch->flags & TD_MAP_PRIVATE) != 0 || td_sketch_size(sketch) <= LARGEST_SNAPSHOT);
}

void td_draft_note(td_draft_t *draft, td_stay_t reason, td_tie_t tie, const char *culprit)
{
    if (draft->verdict.stay == TD_MAY_MOVE || tie > draft->verdict.tie) {
        draft->verdict.stay = reason;
        draft->verdict.tie = tie;
        draft->verdict.culprit = culprit;
    }
}

/* Where an address that no clause has translated may be valid. */
static td_tie_t tie_of_pointer(const td_draft_t *draft)
{
    if (td_environments[draft->environment].handed_out > 0) {
        return TD_TIE_ANCHOR;
    }
    return td_environment_has_loose_addresses(draft->environment) ? TD_TIE_NEAR_ANCHOR : TD_TIE_CPU;
}

bool td_draft_note_device_pointer(td_draft_t *draft, uintptr_t value, const char *culprit)
{
    if (value >> 32 == 0) {
        return false;
    }
    td_environment_t *environment = &td_environments[draft->environment];
    int own = td_block_find((const void *)value, &(td_block_t){0});
    int device = own != TD_NO_DEVICE ? own : td_memory_owner((const void *)value);
    if (device != TD_NO_DEVICE) {
        /* The driver's memory may be managed, and then works on the CPU too. */
        bool is_fixed = environment->has_anchor && own == environment->anchor;
        environment->has_own_addresses |= own == TD_NO_DEVICE;
        td_draft_note(draft, TD_STAY_LOOSE_POINTER, is_fixed ? TD_TIE_ANCHOR : TD_TIE_NEAR_ANCHOR,
                      culprit);
        draft->verdict.device = device;
    }
    return device != TD_NO_DEVICE;
}

void td_draft_note_loose_pointer(td_draft_t *draft, uintptr_t value, const char *culprit)
{
    if (!td_draft_note_device_pointer(draft, value, culprit)) {
        td_tie_t tie = tie_of_pointer(draft);
        td_draft_note(draft, tie == TD_TIE_CPU ? TD_STAY_HOST_ADDRESS : TD_STAY_LOOSE_POINTER, tie,
                      culprit);
    }
}

void td_draft_note_forged_pointer(td_draft_t *draft, const char *culprit)
{
    td_draft_note(draft, TD_STAY_FORGED_POINTER, tie_of_pointer(draft), culprit);
}

size_t td_draft_add_resident(td_draft_t *draft, td_range_t *range)
{
    if (range->mark.visit != draft->visit) {
        range->mark.visit = draft->visit;
        range->mark.values[0] =
            TD_ARRAY_PUSH(&draft->buffers, (td_sketch_t){.span = range->span, .range = range});
    }
    return range->mark.values[0];
}

static size_t add_named_resident(td_draft_t *draft, td_range_t *range, const td_map_t *map)
{
    size_t buffer = td_draft_add_resident(draft, range);
    draft->buffers.items[buffer].map = map;
    return buffer;
}

static bool is_section(const td_map_t *map)
{
    return map->size > 0 && !td_map_has(map, TD_MAP_LITERAL | TD_MAP_PRIVATE);
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_sketches(const void *left, const void *right)
{
    const td_sketch_t *a = left, *b = right;
    return compare_numbers(a->span.begin, b->span.begin);
}

/* For pointers and pieces, which both start with a place. */
static int compare_places(const void *left, const void *right)
{
    const td_value_t *a = left, *b = right;
    return a->buffer != b->buffer ? compare_numbers(a->buffer, b->buffer)
                                  : compare_numbers(a->offset, b->offset);
}

static void sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 1) {
        qsort(items, count, size, compare);
    }
}

static void add_section(td_draft_t *draft, const td_map_t *map)
{
    const td_range_t *range = td_environment_find(draft->environment, draft->maps, map);
    const td_map_t *twin = td_map_twin(draft->maps, map);
    if (twin != NULL && range != td_environment_look_up(draft->environment, twin)) {
        td_map_fatal(draft->maps, map, TD_MAP_SPLIT);
    }
    if (range == NULL) {
        td_interval_t span =
            td_interval_hull(td_map_span(map), td_map_span(twin != NULL ? twin : map));
        TD_ARRAY_PUSH(&draft->buffers,
                      (td_sketch_t){.span = span, .map = map, .flags = map->flags});
    }
}

static void merge_sections(td_draft_t *draft)
{
    td_sketch_t *all = draft->buffers.items;
    size_t kept = draft->first_section;
    if (draft->buffers.count > kept) {
        sort(&all[kept], draft->buffers.count - kept, sizeof *all, compare_sketches);
    }
    for (size_t i = kept; i < draft->buffers.count; i++) {
        if (kept > draft->first_section && all[i].span.begin < all[kept - 1].span.end) {
            all[kept - 1].span = td_interval_hull(all[kept - 1].span, all[i].span);
            all[kept - 1].flags |= all[i].flags;
        } else {
            all[kept++] = all[i];
        }
    }
    draft->first_resident = draft->buffers.count = kept;
}

static size_t section_at(const td_draft_t *draft, uintptr_t host)
{
    for (size_t low = draft->first_section, high = draft->first_resident; low < high;) {
        size_t middle = low + (high - low) / 2;
        td_interval_t span = draft->buffers.items[middle].span;
        if (host >= span.end) {
            low = middle + 1;
        } else if (host < span.begin) {
            high = middle;
        } else {
            return middle;
        }
    }
    return TD_NO_BUFFER;
}

static size_t private_at(const td_draft_t *draft, uintptr_t host)
{
    for (size_t i = 0; i < draft->first_section; i++) {
        td_interval_t span = draft->buffers.items[i].span;
        if (span.begin <= host && host < span.end) {
            return i;
        }
    }
    return TD_NO_BUFFER;
}

/* The task's own section that a pointer without a section points into, or that is indexed from
 * it if it points into no range either. Sections of other tasks do not count: whether they are
 * mapped is a matter of timing. */
static size_t section_of_pointer(const td_draft_t *draft, const td_map_t *map)
{
    size_t buffer = section_at(draft, map->begin);
    if (buffer != TD_NO_BUFFER || td_environment_at(draft->environment, map->begin) != NULL) {
        return buffer;
    }
    td_maps_t nearby = td_maps_near(draft->maps, map);
    TD_FOR_EACH_ITEM (other, &nearby) {
        if (buffer == TD_NO_BUFFER && is_section(other) && map->begin < other->begin &&
            td_map_origin(other) <= map->begin) {
            buffer = section_at(draft, other->begin);
        }
    }
    return buffer;
}

/* The item's buffer among the task's sections; or else TD_NO_BUFFER, and its range or NULL. */
static size_t locate(const td_draft_t *draft, const td_map_t *map, td_range_t **range_p)
{
    td_map_t item = *map;
    item.size = is_section(map) ? map->size : 0;
    size_t buffer =
        is_section(map) ? section_at(draft, map->begin) : section_of_pointer(draft, map);
    *range_p =
        buffer == TD_NO_BUFFER ? td_environment_find(draft->environment, draft->maps, &item) : NULL;
    return buffer;
}

static td_value_t translate(td_draft_t *draft, const td_map_t *map, uintptr_t address)
{
    td_range_t *range = NULL;
    size_t buffer = locate(draft, map, &range);
    buffer = range != NULL ? add_named_resident(draft, range, map) : buffer;
    return buffer != TD_NO_BUFFER ? td_draft_value(draft, buffer, address)
                                  : (td_value_t){TD_NO_BUFFER, address};
}

static td_value_t parameter_of(td_draft_t *draft, const td_map_t *map, bool is_shared)
{
    if (td_map_has(map, TD_MAP_LITERAL)) {
        return (td_value_t){TD_NO_BUFFER, map->base};
    }
    for (size_t i = 0; td_map_has(map, TD_MAP_PRIVATE) && i < draft->first_section; i++) {
        if (draft->buffers.items[i].map == map) {
            return td_draft_value(draft, i, map->base);
        }
    }
    return is_shared ? (td_value_t){TD_NO_BUFFER, td_map_origin(map)}
                     : translate(draft, map, td_map_origin(map));
}

/* TD_NO_BUFFER if the pointer needs nothing from this task. */
static size_t resident_holder(td_draft_t *draft, const td_map_t *map)
{
    td_range_t *holder = td_environment_at(draft->environment, map->base), *target = NULL;
    /* Without a holder it is a global pointer, which the kernel gets as an argument. */
    if (holder == NULL || map->base + sizeof(void *) > holder->span.end) {
        return TD_NO_BUFFER;
    }
    /* A resident target has been attached for good. Without any target, the slot may hold a
     * device address that the program has stored. */
    if (locate(draft, map, &target) == TD_NO_BUFFER &&
        (target == NULL || !td_map_has(map, TD_MAP_LITERAL))) {
        return TD_NO_BUFFER;
    }
    td_attachment_t *attachment = td_range_attachment_at(holder, map->base);
    attachment->target_serial = attachment->patched_filling = 0;
    return td_draft_add_resident(draft, holder);
}

static void add_pointer(td_draft_t *draft, const td_map_t *map)
{
    bool is_capture = td_map_has(map, TD_MAP_LITERAL);
    size_t holder = is_capture ? private_at(draft, map->base) : TD_NO_BUFFER;
    holder = holder == TD_NO_BUFFER ? section_at(draft, map->base) : holder;
    holder = holder == TD_NO_BUFFER ? resident_holder(draft, map) : holder;
    if (holder == TD_NO_BUFFER ||
        map->base + sizeof(void *) > draft->buffers.items[holder].span.end) {
        return;
    }
    td_value_t target = translate(draft, map, is_capture ? map->begin : td_map_origin(map));
    if (target.buffer == TD_NO_BUFFER && td_map_is_empty_section(map)) {
        td_draft_note_device_pointer(draft, target.offset, map->name);
    } else if (target.buffer == TD_NO_BUFFER && target.offset != 0) {
        td_draft_note_loose_pointer(draft, target.offset, map->name);
    }
    draft->buffers.items[holder].holds_pointers = true;
    if (target.buffer != TD_NO_BUFFER) {
        draft->buffers.items[target.buffer].is_pointee = true;
    }
    TD_ARRAY_PUSH(&draft->pointers, (td_pointer_t){td_draft_value(draft, holder, map->base), target,
                                                   td_map_origin(map), false});
}

static void add_piece(td_draft_t *draft, const td_map_t *map)
{
    td_range_t *range = NULL;
    size_t buffer = locate(draft, map, &range);
    if (range != NULL && td_map_has(map, TD_MAP_ALWAYS) && td_range_covers(range, map)) {
        buffer = add_named_resident(draft, range, map);
    }
    if (buffer != TD_NO_BUFFER) {
        TD_ARRAY_PUSH(&draft->pieces,
                      (td_piece_t){td_draft_value(draft, buffer, map->begin), map->size});
    }
}

static void merge_pieces(td_draft_t *draft)
{
    td_piece_t *all = draft->pieces.items;
    size_t kept = 0;
    sort(all, draft->pieces.count, sizeof *all, compare_places);
    for (size_t i = 0; i < draft->pieces.count; i++) {
        td_piece_t *last = kept > 0 ? &all[kept - 1] : NULL;
        if (last != NULL && last->begin.buffer == all[i].begin.buffer &&
            all[i].begin.offset <= last->begin.offset + last->size) {
            uint64_t size = all[i].begin.offset + all[i].size - last->begin.offset;
            last->size = size > last->size ? size : last->size;
        } else {
            all[kept++] = all[i];
        }
    }
    draft->pieces.count = kept;
}

size_t td_draft_pointer_from(const td_draft_t *draft, td_value_t place)
{
    size_t low = 0;
    for (size_t high = draft->clause_pointers; low < high;) {
        size_t middle = low + (high - low) / 2;
        td_value_t end = draft->pointers.items[middle].slot;
        end.offset += sizeof(void *);
        if (compare_places(&end, &place) <= 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void lay_out_buffers(td_draft_t *draft, bool is_shared)
{
    TD_FOR_EACH_ITEM (map, draft->maps) {
        if (td_map_has(map, TD_MAP_PRIVATE) && map->size > 0) {
            TD_ARRAY_PUSH(&draft->buffers,
                          (td_sketch_t){.span = td_map_span(map), .map = map, .flags = map->flags});
        }
    }
    draft->first_section = draft->buffers.count;
    TD_FOR_EACH_ITEM (map, draft->maps) {
        if (is_section(map) && !is_shared) {
            add_section(draft, map);
        }
    }
    merge_sections(draft);
}

td_draft_t *td_draft_start(const td_maps_t *maps, int environment, bool is_shared)
{
    static td_draft_t only;
    td_draft_t *draft = &only;
    draft->maps = maps;
    draft->environment = environment;
    draft->visit = td_range_new_visit();
    draft->verdict = (td_verdict_t){
        .device = TD_NO_DEVICE, .warm_device = TD_NO_DEVICE, .warm_rank = TD_NO_RANK};
    draft->buffers.count = draft->parameters.count = draft->parameter_maps.count = 0;
    draft->pointers.count = draft->pieces.count = 0;

    lay_out_buffers(draft, is_shared);
    TD_FOR_EACH_ITEM (map, maps) {
        if (td_map_has(map, TD_MAP_PARAMETER)) {
            td_value_t value = parameter_of(draft, map, is_shared);
            TD_ARRAY_PUSH(&draft->parameters, value);
            TD_ARRAY_PUSH(&draft->parameter_maps, map);
        }
        if (!is_shared && map->size == 0 && td_map_has(map, TD_MAP_PRESENT)) {
            locate(draft, map, &(td_range_t *){NULL});
        }
        if (!is_shared && td_map_has(map, TD_MAP_POINTEE)) {
            add_pointer(draft, map);
        }
        if (!is_shared && is_section(map) && td_map_has(map, TD_MAP_FROM)) {
            add_piece(draft, map);
        }
    }
    draft->clause_pointers = draft->pointers.count;
    sort(draft->pointers.items, draft->pointers.count, sizeof(td_pointer_t), compare_places);
    merge_pieces(draft);
    return draft;
}
