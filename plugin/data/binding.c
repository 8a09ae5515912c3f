#include "data/binding.h"

#include "data/resident.h"
#include "support/log.h"
#include "support/process.h"

#include <stdlib.h>
#include <string.h>

/* Inputs up to this size are copied into the task, which is cheaper than sharing them. */
enum { LARGEST_SNAPSHOT = 256 };

/* Outputs up to this size start from the host's bytes everywhere, as they do in place. */
enum { LARGEST_PRESERVED = 4096 };

/* Of a firstprivate object, this much is searched for host addresses. */
enum { LONGEST_SEARCH = 4096 };

/* A buffer in the making. */
typedef struct {
    td_interval_t span;
    td_range_t *range; /* if resident */
    unsigned flags;    /* of all its sections together */
    bool holds_pointers;
    size_t private_item;
} draft_t;

typedef struct {
    const td_maps_t *maps;
    int environment;
    td_binding_counts_t count;
    draft_t *buffers;
    td_value_t *parameters;
    td_pointer_t *pointers;
    td_piece_t *pieces;
    td_stay_t stay;
} builder_t;

static bool is_section(const td_map_t *map)
{
    return map->size > 0 && !td_map_has(map, TD_MAP_LITERAL | TD_MAP_PRIVATE);
}

static bool overlap(td_interval_t a, td_interval_t b)
{
    return a.begin < b.end && b.begin < a.end;
}

static bool is_task_scoped(const draft_t *draft)
{
    return draft->range == NULL && (draft->flags & TD_MAP_PRIVATE) == 0;
}

static void note_stay(builder_t *builder, td_stay_t reason)
{
    if (builder->stay == TD_MAY_MOVE || reason == TD_STAY_RESIDENT_DATA) {
        builder->stay = reason;
    }
}

static size_t add_resident(builder_t *builder, td_range_t *range)
{
    for (size_t i = 0; i < builder->count.buffers; i++) {
        if (builder->buffers[i].range == range) {
            return i;
        }
    }
    note_stay(builder, TD_STAY_RESIDENT_DATA);
    builder->buffers[builder->count.buffers] = (draft_t){.span = range->span, .range = range};
    return builder->count.buffers++;
}

static void add_section(builder_t *builder, const td_map_t *map)
{
    td_range_t *range = td_resident_find(builder->environment, builder->maps, map);
    const td_map_t *twin = td_map_twin(builder->maps, map);
    if (twin != NULL && range != td_resident_find(builder->environment, builder->maps, twin)) {
        td_map_fatal(builder->maps, map, TD_MAP_SPLIT);
    }
    if (range != NULL) {
        add_resident(builder, range);
        return;
    }
    draft_t merged = {
        .span = td_interval_hull(td_map_span(map), td_map_span(twin != NULL ? twin : map)),
        .flags = map->flags};
    size_t kept = 0;
    for (size_t i = 0; i < builder->count.buffers; i++) {
        draft_t other = builder->buffers[i];
        if (is_task_scoped(&other) && overlap(other.span, merged.span)) {
            merged.span = td_interval_hull(merged.span, other.span);
            merged.flags |= other.flags;
        } else {
            builder->buffers[kept++] = other;
        }
    }
    builder->buffers[kept] = merged;
    builder->count.buffers = kept + 1;
}

static td_value_t value_in(const builder_t *builder, size_t buffer, uintptr_t address)
{
    return (td_value_t){buffer, address - builder->buffers[buffer].span.begin};
}

static size_t find_buffer(const builder_t *builder, td_interval_t span, bool among_private)
{
    for (size_t i = 0; i < builder->count.buffers; i++) {
        const draft_t *draft = &builder->buffers[i];
        if (((draft->flags & TD_MAP_PRIVATE) != 0) == among_private && overlap(draft->span, span)) {
            return i;
        }
    }
    return TD_NO_BUFFER;
}

/* A pointer without a section matches the data that it points into, or that is indexed from it.
 * Sections of other tasks do not count: whether they are mapped is a matter of timing. */
static size_t find_pointee(builder_t *builder, const td_map_t *map)
{
    size_t buffer = find_buffer(builder, (td_interval_t){map->begin, map->begin + 1}, false);
    for (size_t i = 0; i < builder->maps->count && buffer == TD_NO_BUFFER; i++) {
        const td_map_t *other = &builder->maps->items[i];
        if (is_section(other) && td_map_origin(other) <= map->begin && map->begin < other->begin) {
            buffer = find_buffer(builder, td_map_span(other), false);
        }
    }
    if (buffer != TD_NO_BUFFER) {
        return buffer;
    }
    td_map_t pointer = *map;
    pointer.size = 0;
    td_range_t *range = td_resident_find(builder->environment, builder->maps, &pointer);
    return range != NULL ? add_resident(builder, range) : TD_NO_BUFFER;
}

static td_value_t translate(builder_t *builder, const td_map_t *map, uintptr_t address)
{
    size_t buffer = is_section(map) ? find_buffer(builder, td_map_span(map), false)
                                    : find_pointee(builder, map);
    if (buffer != TD_NO_BUFFER) {
        return value_in(builder, buffer, address);
    }
    bool is_empty_section = td_map_has(map, TD_MAP_TO | TD_MAP_FROM) &&
                            !td_map_has(map, TD_MAP_IMPLICIT | TD_MAP_LITERAL);
    if (address != 0 && !is_empty_section) {
        note_stay(builder, TD_STAY_HOST_ADDRESS);
    }
    return (td_value_t){TD_NO_BUFFER, address};
}

static td_value_t parameter_of(builder_t *builder, const td_map_t *map)
{
    if (td_map_has(map, TD_MAP_LITERAL)) {
        /* is_device_ptr looks like any other 64-bit scalar. */
        if ((map->size == sizeof(void *) || map->size == 0) && td_process_has_address(map->base)) {
            note_stay(builder, TD_STAY_HOST_ADDRESS);
        }
        return (td_value_t){TD_NO_BUFFER, map->base};
    }
    for (size_t i = 0; td_map_has(map, TD_MAP_PRIVATE) && i < builder->count.buffers; i++) {
        const draft_t *draft = &builder->buffers[i];
        if ((draft->flags & TD_MAP_PRIVATE) != 0 &&
            &builder->maps->items[draft->private_item] == map) {
            return value_in(builder, i, map->base);
        }
    }
    return translate(builder, map, td_map_origin(map));
}

static void add_pointer(builder_t *builder, const td_map_t *map)
{
    bool is_capture = td_map_has(map, TD_MAP_LITERAL);
    td_interval_t slot = {map->base, map->base + sizeof(void *)};
    size_t holder = is_capture ? find_buffer(builder, slot, true) : TD_NO_BUFFER;
    if (holder == TD_NO_BUFFER) {
        holder = find_buffer(builder, slot, false);
    }
    if (holder == TD_NO_BUFFER) {
        td_range_t *range = td_resident_at(builder->environment, map->base);
        if (range == NULL) {
            return; /* a global pointer, which the kernel gets as an argument */
        }
        holder = add_resident(builder, range);
    }
    td_value_t target = translate(builder, map, is_capture ? map->begin : td_map_origin(map));
    if (td_interval_contains(builder->buffers[holder].span, slot)) {
        builder->buffers[holder].holds_pointers = true;
        builder->pointers[builder->count.pointers++] =
            (td_pointer_t){value_in(builder, holder, map->base), target, td_map_origin(map)};
    }
}

static td_interval_t span_of(td_piece_t piece)
{
    return (td_interval_t){piece.begin.offset, piece.begin.offset + piece.size};
}

static void add_piece(builder_t *builder, const td_map_t *map, unsigned direction)
{
    size_t buffer = find_buffer(builder, td_map_span(map), false);
    const draft_t *draft = &builder->buffers[buffer];
    bool is_due = draft->range != NULL ? td_map_has(map, TD_MAP_ALWAYS) : direction == TD_MAP_FROM;
    if (!td_map_has(map, direction) || !is_due ||
        !td_interval_contains(draft->span, td_map_span(map))) {
        return;
    }
    td_interval_t span = span_of((td_piece_t){value_in(builder, buffer, map->begin), map->size, 0});
    size_t kept = 0;
    for (size_t i = 0; i < builder->count.pieces; i++) {
        td_piece_t other = builder->pieces[i];
        if (other.begin.buffer == buffer && other.direction == direction &&
            overlap(span_of(other), span)) {
            span = td_interval_hull(span, span_of(other));
        } else {
            builder->pieces[kept++] = other;
        }
    }
    builder->pieces[kept] = (td_piece_t){{buffer, span.begin}, span.end - span.begin, direction};
    builder->count.pieces = kept + 1;
}

static size_t size_of(const draft_t *draft)
{
    return draft->span.end - draft->span.begin;
}

static bool is_snapshot(const draft_t *draft)
{
    return draft->range == NULL && (draft->flags & (TD_MAP_TO | TD_MAP_FROM)) == TD_MAP_TO &&
           ((draft->flags & TD_MAP_PRIVATE) != 0 || size_of(draft) <= LARGEST_SNAPSHOT);
}

/* Such an address works on this rank's CPU, so a program may rely on it without knowing. */
static bool hides_host_address(const builder_t *builder, size_t buffer)
{
    td_interval_t span = builder->buffers[buffer].span;
    uintptr_t end = span.end - span.begin > LONGEST_SEARCH ? span.begin + LONGEST_SEARCH : span.end;
    for (uintptr_t at = (span.begin + 7) & ~(uintptr_t)7; at + sizeof at <= end; at += sizeof at) {
        bool is_attached = false;
        for (size_t i = 0; i < builder->count.pointers; i++) {
            td_value_t slot = builder->pointers[i].slot;
            is_attached |= slot.buffer == buffer && slot.offset == at - span.begin;
        }
        /* Padding often holds the remains of an address, but with a random lowest byte. */
        uintptr_t word = *(const uintptr_t *)at;
        if (!is_attached && word % 4 == 0 && td_process_has_address(word)) {
            return true;
        }
    }
    return false;
}

static void settle_output(const builder_t *builder, size_t index, td_binding_t *binding)
{
    td_buffer_t *buffer = &binding->buffers[index];
    td_interval_t written = {UINTPTR_MAX, 0};
    for (size_t i = 0; i < builder->count.pieces; i++) {
        td_piece_t piece = builder->pieces[i];
        if (piece.begin.buffer == index) {
            written = td_interval_hull(written, span_of(piece));
            if (piece.size == buffer->size && !builder->buffers[index].holds_pointers) {
                buffer->kind = TD_BUFFER_DIRECT;
            }
        }
    }
    uintptr_t host = (uintptr_t)buffer->host;
    buffer->claim =
        (td_claim_t){.span = {host + written.begin, host + written.end}, .owner = binding};
    buffer->needs_content |= buffer->size <= LARGEST_PRESERVED;
}

static void settle_buffer(builder_t *builder, size_t index, td_binding_t *binding, char **room)
{
    const draft_t *draft = &builder->buffers[index];
    td_buffer_t *buffer = &binding->buffers[index];
    buffer->host = (char *)draft->span.begin;
    buffer->size = size_of(draft);
    buffer->kind = TD_BUFFER_STAGED;
    buffer->needs_content = (draft->flags & TD_MAP_TO) != 0;
    if (draft->range != NULL) {
        buffer->kind = TD_BUFFER_RESIDENT;
        buffer->range = draft->range;
        buffer->range->tasks++;
    } else if (is_snapshot(draft)) {
        if (hides_host_address(builder, index)) {
            note_stay(builder, TD_STAY_HOST_ADDRESS);
        }
        char *snapshot = td_memory_align_like(*room, draft->span.begin, buffer->size);
        buffer->kind = TD_BUFFER_DIRECT;
        buffer->host = memcpy(snapshot, buffer->host, buffer->size);
        *room = snapshot + buffer->size;
    } else if ((draft->flags & TD_MAP_FROM) != 0) {
        settle_output(builder, index, binding);
    } else if (buffer->needs_content && !draft->holds_pointers) {
        if ((draft->flags & TD_MAP_ALWAYS) != 0) {
            td_inputs_outdate(draft->span);
        }
        buffer->kind = TD_BUFFER_INPUT;
        buffer->input = td_input_acquire(buffer->host, buffer->size);
    }
}

td_binding_t *td_binding_allocate(td_binding_counts_t count, size_t extra_bytes)
{
    td_binding_t *binding =
        td_allocate(sizeof *binding + count.buffers * sizeof(td_buffer_t) +
                    count.parameters * sizeof(td_value_t) + count.pointers * sizeof(td_pointer_t) +
                    count.pieces * sizeof(td_piece_t) + extra_bytes);
    *binding = (td_binding_t){.count = count, .buffers = (td_buffer_t *)(binding + 1)};
    binding->parameters = (td_value_t *)(binding->buffers + count.buffers);
    binding->pointers = (td_pointer_t *)(binding->parameters + count.parameters);
    binding->pieces = (td_piece_t *)(binding->pointers + count.pointers);
    memset(binding->buffers, 0, count.buffers * sizeof(td_buffer_t));
    return binding;
}

static td_binding_t *finish(builder_t *builder)
{
    td_binding_counts_t count = builder->count;
    size_t snapshot_bytes = 0;
    for (size_t i = 0; i < count.buffers; i++) {
        size_t size = size_of(&builder->buffers[i]);
        snapshot_bytes += is_snapshot(&builder->buffers[i]) ? size + td_memory_alignment(size) : 0;
    }
    td_binding_t *binding = td_binding_allocate(count, snapshot_bytes);
    memcpy(binding->parameters, builder->parameters, count.parameters * sizeof(td_value_t));
    memcpy(binding->pointers, builder->pointers, count.pointers * sizeof(td_pointer_t));
    memcpy(binding->pieces, builder->pieces, count.pieces * sizeof(td_piece_t));
    char *room = (char *)(binding->pieces + count.pieces);
    for (size_t i = 0; i < count.buffers; i++) {
        settle_buffer(builder, i, binding, &room);
    }
    return binding;
}

static void add_mapped_data(builder_t *builder, const td_map_t *map)
{
    if (td_map_has(map, TD_MAP_POINTEE)) {
        add_pointer(builder, map);
    }
    if (is_section(map)) {
        add_piece(builder, map, TD_MAP_TO);
        add_piece(builder, map, TD_MAP_FROM);
    }
}

static td_binding_t *build(const td_maps_t *maps, int environment, bool is_shared,
                           td_stay_t *stay_p)
{
    /* An item adds at most a buffer for itself and one for its pointer, and a piece each way. */
    size_t most = maps->count + 1;
    draft_t buffers[2 * most];
    td_value_t parameters[most];
    td_pointer_t pointers[most];
    td_piece_t pieces[2 * most];
    builder_t builder = {maps, environment, {0}, buffers, parameters, pointers, pieces, *stay_p};

    for (size_t i = 0; i < maps->count; i++) {
        const td_map_t *map = &maps->items[i];
        if (td_map_has(map, TD_MAP_PRIVATE) && map->size > 0) {
            buffers[builder.count.buffers++] =
                (draft_t){.span = td_map_span(map), .flags = map->flags, .private_item = i};
        } else if (is_section(map) && !is_shared) {
            add_section(&builder, map);
        }
    }
    for (size_t i = 0; i < maps->count; i++) {
        const td_map_t *map = &maps->items[i];
        if (td_map_has(map, TD_MAP_PARAMETER)) {
            parameters[builder.count.parameters++] = parameter_of(&builder, map);
        }
        if (!is_shared) {
            add_mapped_data(&builder, map);
        }
    }
    td_binding_t *binding = finish(&builder);
    *stay_p = builder.stay;
    return binding;
}

td_binding_t *td_binding_create(const td_maps_t *maps, int environment, td_stay_t *stay_p)
{
    return build(maps, environment, false, stay_p);
}

td_binding_t *td_binding_create_shared(const td_maps_t *maps)
{
    td_stay_t stay = TD_STAY_SHARED_MEMORY;
    for (size_t i = 0; i < maps->count; i++) {
        maps->items[i].flags &= ~(unsigned)TD_MAP_PRESENT;
    }
    return build(maps, 0, true, &stay);
}

void td_binding_release(td_binding_t *binding)
{
    for (size_t i = 0; i < binding->count.buffers; i++) {
        const td_buffer_t *buffer = &binding->buffers[i];
        if (buffer->kind == TD_BUFFER_INPUT) {
            td_input_release(buffer->input);
        } else if (buffer->kind == TD_BUFFER_RESIDENT) {
            td_range_release(buffer->range);
        }
    }
    free(binding);
}

size_t td_binding_bytes(const td_binding_t *binding)
{
    size_t bytes = 0;
    for (size_t i = 0; i < binding->count.buffers; i++) {
        bytes += binding->buffers[i].size;
    }
    return bytes;
}
