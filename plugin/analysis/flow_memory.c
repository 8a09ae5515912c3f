#include "analysis/flow_memory.h"

#include "analysis/access.h"

#include <stdlib.h>

enum {
    POINTER = sizeof(void *),
    DEEPEST = 4,             /* levels of outer objects that are told apart */
    WIDEST_EXACT_READ = 512, /* bytes */
    MOST_WINDOWS = 4,
    DEEPEST_NESTING = 256, /* of copies of copies */
};

#define FARTHEST ((int64_t)1 << 40)

typedef struct td_cell {
    struct td_cell *next;
    td_offset_t offset;
    int64_t size;
    td_addresses_t content;
} cell_t;

typedef struct {
    td_offset_t offset;
    int64_t size;
} window_t;

/* Loads are forwarded to the source, so a copy needs no knowledge of the layout. */
typedef struct td_copy {
    struct td_copy *next;
    td_offset_t offset;
    int64_t size;
    const td_addresses_t *from;
    size_t last_load;               /* the number of the latest load that came through here */
    window_t windows[MOST_WINDOWS]; /* what that load has read of the source */
    size_t window_count;
} copy_t;

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b == 0 ? llabs(a) : common_divisor(b, a % b);
}

static td_offset_t normal(int64_t base, int64_t stride)
{
    if (llabs(base) > FARTHEST || stride > FARTHEST) {
        return TD_ANYWHERE;
    }
    return (td_offset_t){stride == 0 ? base : (base % stride + stride) % stride, stride};
}

td_offset_t td_offset_sum(td_offset_t a, td_offset_t b)
{
    return normal(a.base + b.base, common_divisor(a.stride, b.stride));
}

static td_offset_t difference(td_offset_t a, td_offset_t b)
{
    return td_offset_sum(a, (td_offset_t){-b.base, b.stride});
}

static bool are_same(td_offset_t a, td_offset_t b)
{
    return a.base == b.base && a.stride == b.stride;
}

static td_offset_t either(td_offset_t a, td_offset_t b)
{
    return normal(a.base, common_divisor(common_divisor(a.stride, b.stride), a.base - b.base));
}

static bool may_overlap(td_offset_t a, int64_t a_size, td_offset_t b, int64_t b_size)
{
    td_offset_t gap = difference(a, b);
    a_size = a_size == 0 ? INT64_MAX : a_size;
    b_size = b_size == 0 ? INT64_MAX : b_size;
    if (gap.stride == 0) {
        return gap.base < b_size && -gap.base < a_size;
    }
    return gap.base < b_size || gap.stride - gap.base < a_size;
}

td_object_t *td_object_create(td_memory_t *memory, td_object_kind_t kind)
{
    td_object_t *object = td_arena_take(&memory->arena, sizeof *object);
    object->kind = kind;
    object->next = memory->objects;
    memory->objects = object;
    return object;
}

void td_memory_start(td_memory_t *memory)
{
    *memory = (td_memory_t){0};
    memory->library = td_object_create(memory, TD_OBJECT_LIBRARY);
    memory->unknown = td_object_create(memory, TD_OBJECT_UNKNOWN);
}

/* A set has one offset for each object, which is what ends a loop that advances a pointer. */
void td_addresses_add(td_memory_t *memory, td_addresses_t *set, td_address_t address)
{
    memory->work += 1 + set->count / 8;
    for (size_t i = 0; i < set->count; i++) {
        td_address_t *known = &set->items[i];
        if (known->object != address.object || known->is_distance != address.is_distance) {
            continue;
        }
        if (!are_same(known->offset, address.offset)) {
            td_offset_t wider = either(known->offset, address.offset);
            memory->has_changed |= !are_same(wider, known->offset);
            known->offset = wider;
        }
        memory->has_changed |= address.is_certain && !known->is_certain;
        known->is_certain |= address.is_certain;
        return;
    }
    set->items = td_arena_extend(&memory->arena, set->items, set->count, sizeof address);
    set->items[set->count++] = address;
    memory->has_changed = true;
}

void td_addresses_add_all(td_memory_t *memory, td_addresses_t *set, const td_addresses_t *more)
{
    for (size_t i = 0; i < more->count; i++) {
        td_addresses_add(memory, set, more->items[i]);
    }
}

void td_memory_use(td_memory_t *memory, td_object_t *object, unsigned modes)
{
    object->modes |= modes;
    memory->is_opaque |= object->kind == TD_OBJECT_UNKNOWN;
}

static td_address_t child_at(td_memory_t *memory, td_object_t *parent, td_offset_t slot)
{
    if (parent->is_own_child) {
        return (td_address_t){.object = parent, .offset = TD_ANYWHERE};
    }
    td_object_t *child = parent->children;
    for (; child != NULL && !are_same(child->slot, slot); child = child->sibling) {
        memory->work++;
    }
    if (child == NULL) {
        child = td_object_create(memory, TD_OBJECT_OUTER);
        child->slot = slot;
        child->depth = parent->depth + 1;
        child->is_own_child = child->depth == DEEPEST;
        child->sibling = parent->children;
        parent->children = child;
    }
    return (td_address_t){.object = child};
}

typedef struct {
    int64_t size;
    bool as_pointer;
    bool is_raw; /* nothing tells whether an outer object's bytes are pointers, so they may be */
    bool only_stored;
    td_addresses_t *result;
} read_t;

static void read_outer(td_memory_t *memory, td_address_t from, read_t read)
{
    bool is_exact = read.size != 0 && read.size <= WIDEST_EXACT_READ;
    for (int64_t at = 0; at < (is_exact ? read.size : 1); at += POINTER) {
        td_offset_t slot =
            is_exact ? td_offset_sum(from.offset, (td_offset_t){at, 0}) : TD_ANYWHERE;
        td_address_t child = child_at(memory, from.object, slot);
        child.is_certain = read.is_raw;
        td_addresses_add(memory, read.result, child);
    }
    /* Otherwise each number that a kernel writes would seem to be one of its pointers. */
    for (size_t i = 0; i < memory->published.count; i++) {
        if (!read.as_pointer || memory->published.items[i].is_certain) {
            td_addresses_add(memory, read.result, memory->published.items[i]);
        }
    }
}

static void read_object(td_memory_t *memory, td_address_t from, read_t read);

/* Returns false if this load has been there. Copies may form circles, so after a few windows a load
 * reads all of the source, and then nothing more. */
static bool open_window(const td_memory_t *memory, copy_t *copy, window_t *window)
{
    if (copy->last_load != memory->load_count) {
        copy->last_load = memory->load_count;
        copy->window_count = 0;
    }
    for (size_t i = 0; i < copy->window_count; i++) {
        if (copy->windows[i].size == window->size &&
            are_same(copy->windows[i].offset, window->offset)) {
            return false;
        }
    }
    if (copy->window_count == MOST_WINDOWS) {
        return false;
    }
    if (copy->window_count == MOST_WINDOWS - 1) {
        *window = (window_t){TD_ANYWHERE, 0};
    }
    copy->windows[copy->window_count++] = *window;
    return true;
}

static void read_through(td_memory_t *memory, copy_t *copy, td_offset_t offset, read_t read)
{
    window_t window = {difference(offset, copy->offset), read.size};
    if (copy->size != 0 && (read.size == 0 || (read.size > copy->size && read.size > POINTER))) {
        window = (window_t){.size = copy->size};
    }
    if (!open_window(memory, copy, &window)) {
        return;
    }
    read.size = window.size;
    for (size_t i = 0; i < copy->from->count; i++) {
        td_address_t source = copy->from->items[i];
        source.offset = td_offset_sum(source.offset, window.offset);
        read_object(memory, source, read);
    }
}

static void read_object(td_memory_t *memory, td_address_t from, read_t read)
{
    td_object_t *object = from.object;
    memory->load_count += memory->nesting == 0;
    memory->is_opaque |= memory->nesting == DEEPEST_NESTING || ++memory->work > TD_MOST_WORK;
    if (memory->is_opaque) {
        return;
    }
    if (object->kind == TD_OBJECT_OUTER && !read.only_stored) {
        read_outer(memory, from, read);
    }
    if ((object->kind == TD_OBJECT_LIBRARY || object->has_escaped) && !read.only_stored) {
        td_addresses_add(memory, read.result, (td_address_t){.object = memory->library});
    }
    for (cell_t *cell = object->cells; cell != NULL; cell = cell->next, memory->work++) {
        if (may_overlap(from.offset, read.size, cell->offset, cell->size)) {
            td_addresses_add_all(memory, read.result, &cell->content);
        }
    }
    memory->nesting++;
    for (copy_t *copy = object->copies; copy != NULL; copy = copy->next, memory->work++) {
        if (may_overlap(from.offset, read.size, copy->offset, copy->size)) {
            read_through(memory, copy, from.offset, read);
        }
    }
    memory->nesting--;
}

void td_memory_load(td_memory_t *memory, td_address_t from, int64_t size, bool as_pointer,
                    td_addresses_t *result)
{
    read_object(memory, from, (read_t){.size = size, .as_pointer = as_pointer, .result = result});
}

void td_memory_load_stored(td_memory_t *memory, td_address_t from, int64_t size,
                           td_addresses_t *result)
{
    read_object(memory, from, (read_t){.size = size, .only_stored = true, .result = result});
}

static td_addresses_t *cell_at(td_memory_t *memory, td_address_t place, int64_t size)
{
    cell_t *cell = place.object->cells;
    for (; cell != NULL && !(are_same(cell->offset, place.offset) && cell->size == size);
         cell = cell->next) {
        memory->work++;
    }
    if (cell == NULL) {
        cell = td_arena_take(&memory->arena, sizeof *cell);
        *cell = (cell_t){.next = place.object->cells, .offset = place.offset, .size = size};
        place.object->cells = cell;
    }
    return &cell->content;
}

void td_memory_initialise(td_memory_t *memory, td_address_t to, int64_t size,
                          const td_addresses_t *value)
{
    td_addresses_add_all(memory, cell_at(memory, to, size), value);
}

void td_memory_store(td_memory_t *memory, td_address_t to, int64_t size, bool as_pointer,
                     const td_addresses_t *value)
{
    td_addresses_t *cell =
        to.object->kind == TD_OBJECT_LIBRARY ? &memory->escaped : cell_at(memory, to, size);
    for (size_t i = 0; i < value->count; i++) {
        td_address_t stored = value->items[i];
        stored.is_certain |= as_pointer;
        td_addresses_add(memory, cell, stored);
        if (to.object->kind == TD_OBJECT_OUTER) {
            td_addresses_add(memory, &memory->published, stored);
        }
    }
}

static void remember_copy(td_memory_t *memory, td_address_t to, int64_t size,
                          const td_addresses_t *from)
{
    copy_t *copy = to.object->copies;
    for (; copy != NULL; copy = copy->next, memory->work++) {
        if (copy->from == from && copy->size == size && are_same(copy->offset, to.offset)) {
            return;
        }
    }
    copy = td_arena_take(&memory->arena, sizeof *copy);
    *copy = (copy_t){.next = to.object->copies, .offset = to.offset, .size = size, .from = from};
    to.object->copies = copy;
    memory->has_changed = true;
}

void td_memory_copy(td_memory_t *memory, td_address_t to, int64_t size, bool is_aligned,
                    const td_addresses_t *from)
{
    bool is_outer = to.object->kind == TD_OBJECT_OUTER;
    if (to.object->kind != TD_OBJECT_LIBRARY) {
        remember_copy(memory, to, size, from);
    }
    if (!is_outer && to.object->kind != TD_OBJECT_LIBRARY) {
        return;
    }
    for (size_t i = 0; i < from->count; i++) {
        td_address_t source = from->items[i];
        read_t read = {.size = size,
                       .is_raw = true,
                       .result = is_outer ? &memory->published : &memory->escaped};
        if (source.object->kind == TD_OBJECT_OUTER && !is_aligned && size > POINTER) {
            read.size = 0;
        }
        read_object(memory, source, read);
    }
}

static void spread_kept(td_memory_t *memory)
{
    td_addresses_add_all(memory, &memory->kept, &memory->published);
    for (size_t i = 0; i < memory->kept.count; i++) {
        td_address_t kept = memory->kept.items[i];
        if (kept.is_distance) {
            continue;
        }
        kept.object->modes |= TD_KEEPS;
        if (kept.object->kind == TD_OBJECT_PRIVATE) {
            kept.offset = TD_ANYWHERE;
            td_memory_load(memory, kept, 0, false, &memory->kept);
        }
    }
}

static void spread_escaped(td_memory_t *memory)
{
    for (size_t i = 0; i < memory->escaped.count; i++) {
        td_address_t escaped = memory->escaped.items[i];
        td_object_t *object = escaped.object;
        if (escaped.is_distance) {
            continue;
        }
        memory->has_changed |= !object->has_escaped;
        object->has_escaped = true;
        object->modes |= TD_ALL_MODES | (memory->library->modes & TD_POLLS);
        escaped.offset = TD_ANYWHERE;
        read_object(memory, escaped, (read_t){.as_pointer = true, .result = &memory->escaped});
    }
}

void td_memory_spread(td_memory_t *memory)
{
    spread_kept(memory);
    spread_escaped(memory);
}
