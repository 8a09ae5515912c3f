#include "data/builder.h"

#include "data/environment.h"

#include <stdlib.h>

/* Inputs up to this size are copied into the task, which is cheaper than sharing them. */
enum { LARGEST_SNAPSHOT = 256 };

const char *td_operand_name(const td_operand_t *operand)
{
    if (operand->range != NULL && operand->range->handle.variable != NULL) {
        return operand->range->handle.variable->name;
    }
    return operand->map != NULL ? operand->map->name : NULL;
}

bool td_operand_is_snapshot(const td_operand_t *operand)
{
    return operand->range == NULL && (operand->flags & (TD_MAP_TO | TD_MAP_FROM)) == TD_MAP_TO &&
           ((operand->flags & TD_MAP_PRIVATE) != 0 || td_operand_size(operand) <= LARGEST_SNAPSHOT);
}

void td_builder_note(td_builder_t *builder, td_stay_t reason, td_tie_t tie, const char *culprit)
{
    if (builder->verdict.stay == TD_MAY_MOVE || tie > builder->verdict.tie) {
        builder->verdict.stay = reason;
        builder->verdict.tie = tie;
        builder->verdict.culprit = culprit;
    }
}

/* Where an address that no clause has translated may be valid. */
static td_tie_t tie_of_pointer(const td_builder_t *builder)
{
    if (td_environments[builder->environment].handed_out > 0) {
        return TD_TIE_HOME;
    }
    return td_environment_has_loose_addresses(builder->environment) ? TD_TIE_NEAR_HOME : TD_TIE_CPU;
}

bool td_builder_note_device_pointer(td_builder_t *builder, uintptr_t value, const char *culprit)
{
    if (!td_may_be_on_gpu(value)) {
        return false;
    }
    td_environment_t *environment = &td_environments[builder->environment];
    int own = td_block_find((const void *)value, &(td_block_t){0});
    int device = own != TD_NO_DEVICE ? own : td_memory_owner((const void *)value);
    if (device != TD_NO_DEVICE) {
        /* The driver's memory may be managed, and then works on the CPU too. */
        bool is_fixed = environment->has_home && own == environment->home;
        environment->has_own_addresses |= own == TD_NO_DEVICE;
        td_builder_note(builder, TD_STAY_LOOSE_POINTER, is_fixed ? TD_TIE_HOME : TD_TIE_NEAR_HOME,
                        culprit);
        builder->verdict.device = device;
    }
    return device != TD_NO_DEVICE;
}

void td_builder_note_loose_pointer(td_builder_t *builder, uintptr_t value, const char *culprit)
{
    if (!td_builder_note_device_pointer(builder, value, culprit)) {
        td_tie_t tie = tie_of_pointer(builder);
        td_builder_note(builder, tie == TD_TIE_CPU ? TD_STAY_HOST_ADDRESS : TD_STAY_LOOSE_POINTER,
                        tie, culprit);
    }
}

void td_builder_note_forged_pointer(td_builder_t *builder, const char *culprit)
{
    td_builder_note(builder, TD_STAY_FORGED_POINTER, tie_of_pointer(builder), culprit);
}

size_t td_builder_add_resident(td_builder_t *builder, td_range_t *range)
{
    if (range->mark.visit != builder->visit) {
        range->mark.visit = builder->visit;
        range->mark.values[0] =
            TD_ARRAY_PUSH(&builder->buffers, (td_operand_t){.span = range->span, .range = range});
    }
    return range->mark.values[0];
}

static size_t add_named_resident(td_builder_t *builder, td_range_t *range, const td_map_t *map)
{
    size_t buffer = td_builder_add_resident(builder, range);
    builder->buffers.items[buffer].map = map;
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

static int compare_operands(const void *left, const void *right)
{
    const td_operand_t *a = left, *b = right;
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

static void add_section(td_builder_t *builder, const td_map_t *map)
{
    const td_range_t *range = td_environment_find(builder->environment, builder->maps, map);
    const td_map_t *twin = td_map_twin(builder->maps, map);
    if (twin != NULL && range != td_environment_look_up(builder->environment, twin)) {
        td_map_fatal(builder->maps, map, TD_MAP_SPLIT);
    }
    if (range == NULL) {
        td_interval_t span =
            td_interval_hull(td_map_span(map), td_map_span(twin != NULL ? twin : map));
        TD_ARRAY_PUSH(&builder->buffers,
                      (td_operand_t){.span = span, .map = map, .flags = map->flags});
    }
}

static void merge_sections(td_builder_t *builder)
{
    td_operand_t *all = builder->buffers.items;
    size_t kept = builder->first_section;
    if (builder->buffers.count > kept) {
        sort(&all[kept], builder->buffers.count - kept, sizeof *all, compare_operands);
    }
    for (size_t i = kept; i < builder->buffers.count; i++) {
        if (kept > builder->first_section && all[i].span.begin < all[kept - 1].span.end) {
            all[kept - 1].span = td_interval_hull(all[kept - 1].span, all[i].span);
            all[kept - 1].flags |= all[i].flags;
        } else {
            all[kept++] = all[i];
        }
    }
    builder->first_resident = builder->buffers.count = kept;
}

static size_t section_at(const td_builder_t *builder, uintptr_t host)
{
    for (size_t low = builder->first_section, high = builder->first_resident; low < high;) {
        size_t middle = low + (high - low) / 2;
        td_interval_t span = builder->buffers.items[middle].span;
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

static size_t private_at(const td_builder_t *builder, uintptr_t host)
{
    for (size_t i = 0; i < builder->first_section; i++) {
        td_interval_t span = builder->buffers.items[i].span;
        if (span.begin <= host && host < span.end) {
            return i;
        }
    }
    return TD_NO_BUFFER;
}

/* The task's own section that a pointer without a section points into, or that is indexed from
 * it if it points into no range either. Sections of other tasks do not count: whether they are
 * mapped is a matter of timing. */
static size_t section_of_pointer(const td_builder_t *builder, const td_map_t *map)
{
    size_t buffer = section_at(builder, map->begin);
    if (buffer != TD_NO_BUFFER || td_environment_at(builder->environment, map->begin) != NULL) {
        return buffer;
    }
    td_maps_t nearby = td_maps_near(builder->maps, map);
    TD_FOR_EACH_ITEM (other, &nearby) {
        if (buffer == TD_NO_BUFFER && is_section(other) && map->begin < other->begin &&
            td_map_origin(other) <= map->begin) {
            buffer = section_at(builder, other->begin);
        }
    }
    return buffer;
}

/* The item's buffer among the task's sections; or else TD_NO_BUFFER, and its range or NULL. */
static size_t locate(const td_builder_t *builder, const td_map_t *map, td_range_t **range_p)
{
    td_map_t item = *map;
    item.size = is_section(map) ? map->size : 0;
    size_t buffer =
        is_section(map) ? section_at(builder, map->begin) : section_of_pointer(builder, map);
    *range_p = buffer == TD_NO_BUFFER
                   ? td_environment_find(builder->environment, builder->maps, &item)
                   : NULL;
    return buffer;
}

static td_value_t translate(td_builder_t *builder, const td_map_t *map, uintptr_t address)
{
    td_range_t *range = NULL;
    size_t buffer = locate(builder, map, &range);
    buffer = range != NULL ? add_named_resident(builder, range, map) : buffer;
    return buffer != TD_NO_BUFFER ? td_builder_value(builder, buffer, address)
                                  : (td_value_t){TD_NO_BUFFER, address};
}

static td_value_t parameter_of(td_builder_t *builder, const td_map_t *map, bool is_shared)
{
    if (td_map_has(map, TD_MAP_LITERAL)) {
        return (td_value_t){TD_NO_BUFFER, map->base};
    }
    for (size_t i = 0; td_map_has(map, TD_MAP_PRIVATE) && i < builder->first_section; i++) {
        if (builder->buffers.items[i].map == map) {
            return td_builder_value(builder, i, map->base);
        }
    }
    return is_shared ? (td_value_t){TD_NO_BUFFER, td_map_origin(map)}
                     : translate(builder, map, td_map_origin(map));
}

/* TD_NO_BUFFER if the pointer needs nothing from this task. */
static size_t resident_holder(td_builder_t *builder, const td_map_t *map)
{
    td_range_t *holder = td_environment_at(builder->environment, map->base), *target = NULL;
    /* Without a holder it is a global pointer, which the kernel gets as an argument. */
    if (holder == NULL || map->base + sizeof(void *) > holder->span.end) {
        return TD_NO_BUFFER;
    }
    /* A resident target has been attached for good. Without any target, the slot may hold a
     * device address that the program has stored. */
    if (locate(builder, map, &target) == TD_NO_BUFFER &&
        (target == NULL || !td_map_has(map, TD_MAP_LITERAL))) {
        return TD_NO_BUFFER;
    }
    td_attachment_t *attachment = td_range_attachment_at(holder, map->base);
    attachment->target_serial = attachment->patched_filling = 0;
    return td_builder_add_resident(builder, holder);
}

static void add_pointer(td_builder_t *builder, const td_map_t *map)
{
    bool is_capture = td_map_has(map, TD_MAP_LITERAL);
    size_t holder = is_capture ? private_at(builder, map->base) : TD_NO_BUFFER;
    holder = holder == TD_NO_BUFFER ? section_at(builder, map->base) : holder;
    holder = holder == TD_NO_BUFFER ? resident_holder(builder, map) : holder;
    if (holder == TD_NO_BUFFER ||
        map->base + sizeof(void *) > builder->buffers.items[holder].span.end) {
        return;
    }
    td_value_t target = translate(builder, map, is_capture ? map->begin : td_map_origin(map));
    if (target.buffer == TD_NO_BUFFER && td_map_is_empty_section(map)) {
        td_builder_note_device_pointer(builder, target.offset, map->name);
    } else if (target.buffer == TD_NO_BUFFER && target.offset != 0) {
        td_builder_note_loose_pointer(builder, target.offset, map->name);
    }
    builder->buffers.items[holder].holds_pointers = true;
    if (target.buffer != TD_NO_BUFFER) {
        builder->buffers.items[target.buffer].is_pointee = true;
    }
    TD_ARRAY_PUSH(&builder->pointers, (td_pointer_t){td_builder_value(builder, holder, map->base),
                                                     target, td_map_origin(map), false});
}

static void add_piece(td_builder_t *builder, const td_map_t *map)
{
    td_range_t *range = NULL;
    size_t buffer = locate(builder, map, &range);
    if (range != NULL && td_map_has(map, TD_MAP_ALWAYS) && td_range_covers(range, map)) {
        buffer = add_named_resident(builder, range, map);
    }
    if (buffer != TD_NO_BUFFER) {
        TD_ARRAY_PUSH(&builder->pieces,
                      (td_piece_t){td_builder_value(builder, buffer, map->begin), map->size});
    }
}

static void merge_pieces(td_builder_t *builder)
{
    td_piece_t *all = builder->pieces.items;
    size_t kept = 0;
    sort(all, builder->pieces.count, sizeof *all, compare_places);
    for (size_t i = 0; i < builder->pieces.count; i++) {
        td_piece_t *last = kept > 0 ? &all[kept - 1] : NULL;
        if (last != NULL && last->begin.buffer == all[i].begin.buffer &&
            all[i].begin.offset <= last->begin.offset + last->size) {
            uint64_t size = all[i].begin.offset + all[i].size - last->begin.offset;
            last->size = size > last->size ? size : last->size;
        } else {
            all[kept++] = all[i];
        }
    }
    builder->pieces.count = kept;
}

void td_builder_add_output(td_builder_t *builder, size_t buffer)
{
    size_t size = td_operand_size(&builder->buffers.items[buffer]);
    TD_ARRAY_PUSH(&builder->pieces, (td_piece_t){{buffer, 0}, size});
    merge_pieces(builder);
}

size_t td_builder_pointer_from(const td_builder_t *builder, td_value_t place)
{
    size_t low = 0;
    for (size_t high = builder->clause_pointers; low < high;) {
        size_t middle = low + (high - low) / 2;
        td_value_t end = builder->pointers.items[middle].slot;
        end.offset += sizeof(void *);
        if (compare_places(&end, &place) <= 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void lay_out_buffers(td_builder_t *builder, bool is_shared)
{
    TD_FOR_EACH_ITEM (map, builder->maps) {
        if (td_map_has(map, TD_MAP_PRIVATE) && map->size > 0) {
            TD_ARRAY_PUSH(
                &builder->buffers,
                (td_operand_t){.span = td_map_span(map), .map = map, .flags = map->flags});
        }
    }
    builder->first_section = builder->buffers.count;
    TD_FOR_EACH_ITEM (map, builder->maps) {
        if (is_section(map) && !is_shared) {
            add_section(builder, map);
        }
    }
    merge_sections(builder);
}

td_builder_t *td_builder_start(const td_maps_t *maps, int environment, bool is_shared)
{
    static td_builder_t only;
    td_builder_t *builder = &only;
    builder->maps = maps;
    builder->environment = environment;
    builder->visit = td_handle_new_id();
    builder->verdict = (td_verdict_t){.device = TD_NO_DEVICE};
    builder->buffers.count = builder->parameters.count = builder->parameter_maps.count = 0;
    builder->pointers.count = builder->pieces.count = builder->regions.count = 0;

    lay_out_buffers(builder, is_shared);
    TD_FOR_EACH_ITEM (map, maps) {
        if (td_map_has(map, TD_MAP_PARAMETER)) {
            td_value_t value = parameter_of(builder, map, is_shared);
            TD_ARRAY_PUSH(&builder->parameters, value);
            TD_ARRAY_PUSH(&builder->parameter_maps, map);
        }
        if (!is_shared && map->size == 0 && td_map_has(map, TD_MAP_PRESENT)) {
            locate(builder, map, &(td_range_t *){NULL});
        }
        if (!is_shared && td_map_has(map, TD_MAP_POINTEE)) {
            add_pointer(builder, map);
        }
        if (!is_shared && is_section(map) && td_map_has(map, TD_MAP_FROM)) {
            add_piece(builder, map);
        }
    }
    builder->clause_pointers = builder->pointers.count;
    sort(builder->pointers.items, builder->pointers.count, sizeof(td_pointer_t), compare_places);
    merge_pieces(builder);
    return builder;
}
