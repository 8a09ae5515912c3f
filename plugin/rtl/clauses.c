#include "rtl/clauses.h"

#include "rtl/registry.h"
#include "support/log.h"
#include "task/module.h"
#include "llvm/stock.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SAME_BIT(ours, theirs) _Static_assert((ours) == (theirs), #ours)
SAME_BIT(TD_MAP_TO, LLVM_MAP_TO);
SAME_BIT(TD_MAP_FROM, LLVM_MAP_FROM);
SAME_BIT(TD_MAP_ALWAYS, LLVM_MAP_ALWAYS);
SAME_BIT(TD_MAP_DELETE, LLVM_MAP_DELETE);
SAME_BIT(TD_MAP_POINTEE, LLVM_MAP_PTR_AND_OBJ);
SAME_BIT(TD_MAP_PARAMETER, LLVM_MAP_TARGET_PARAM);
SAME_BIT(TD_MAP_WANT_ADDRESS, LLVM_MAP_RETURN_PARAM);
SAME_BIT(TD_MAP_PRIVATE, LLVM_MAP_PRIVATE);
SAME_BIT(TD_MAP_LITERAL, LLVM_MAP_LITERAL);
SAME_BIT(TD_MAP_IMPLICIT, LLVM_MAP_IMPLICIT);
SAME_BIT(TD_MAP_PRESENT, LLVM_MAP_PRESENT);
SAME_BIT(TD_MAP_HOLD, LLVM_MAP_HOLD);

enum {
    MOTION = TD_MAP_TO | TD_MAP_FROM,
    /* What a clause says about all that its mapper reaches. Clang passes on only the motion. */
    INHERITED = TD_MAP_ALWAYS | TD_MAP_DELETE | TD_MAP_HOLD,
    SHARED_BITS = MOTION | INHERITED | TD_MAP_POINTEE | TD_MAP_PARAMETER | TD_MAP_WANT_ADDRESS |
                  TD_MAP_PRIVATE | TD_MAP_LITERAL | TD_MAP_IMPLICIT | TD_MAP_PRESENT,
    MOST_DIMENSIONS = 32,
};

typedef struct {
    td_maps_t maps;
    size_t capacity;
    const td_map_t *room;
} list_t;

/* One call of a mapper. */
typedef struct {
    list_t *list;
    td_map_t clause;
    size_t first;        /* the index of its first item */
    td_interval_t array; /* the latest array of structs, while its elements come in */
    size_t run;          /* the latest item within that array, or `first` if there is none */
} expansion_t;

static _Thread_local expansion_t *current_expansion;

static void call_mapper(llvm_mapper_t *mapper, void *base, void *begin, int64_t size, int64_t type,
                        const char *name, void *handle, llvm_mapper_t *visit)
{
    (void)visit; /* the mapper calls it by name */
    mapper(handle, base, begin, size, type, name);
}

static llvm_expand_mapper_t *expand_mapper = call_mapper;

void td_clauses_expand_mappers_by(llvm_expand_mapper_t *expand)
{
    expand_mapper = expand;
}

static unsigned flags_of(uint64_t type, bool is_member)
{
    unsigned flags = type & SHARED_BITS;
    /* A member shares the count of its struct, but a member's pointee has its own. */
    bool is_uncounted = (flags & (TD_MAP_LITERAL | TD_MAP_PRIVATE)) != 0 ||
                        (is_member && (flags & TD_MAP_POINTEE) == 0);
    return flags | (is_member ? TD_MAP_MEMBER : 0) | (is_uncounted ? TD_MAP_UNCOUNTED : 0);
}

static void grow(list_t *list)
{
    bool is_in_room = list->maps.items == list->room;
    list->capacity *= 2;
    list->maps.items =
        td_reallocate(is_in_room ? NULL : list->maps.items, list->capacity * sizeof(td_map_t));
    if (is_in_room) {
        memcpy(list->maps.items, list->room, list->maps.count * sizeof(td_map_t));
    }
}

static void check_length(const list_t *list, const td_map_t *item)
{
    if (item->size > INT64_MAX) {
        td_map_fatal(&list->maps, item, "has a negative length");
    }
}

/* A constant `declare target` variable is always present. A copy of all of it is as good. */
static void cover_constant(td_map_t *item)
{
    td_interval_t span;
    if (!td_map_has(item, TD_MAP_LITERAL | TD_MAP_PRIVATE) &&
        td_registry_find_constant(item->begin, &span)) {
        item->begin = span.begin;
        item->size = span.end - span.begin;
        item->flags = (item->flags & ~(unsigned)(TD_MAP_PRESENT | TD_MAP_DELETE)) | TD_MAP_TO;
    }
}

static void append(list_t *list, td_map_t item)
{
    cover_constant(&item);
    /* Clang maps a const table that has no clause as tofrom. */
    if (td_map_has(&item, TD_MAP_FROM) && td_module_is_constant(td_map_span(&item))) {
        item.flags &= ~(unsigned)TD_MAP_FROM;
    }
    if (list->maps.count == list->capacity) {
        grow(list);
    }
    list->maps.items[list->maps.count++] = item;
}

static bool extend(td_map_t *run, const td_map_t *item)
{
    bool continues = run->flags == item->flags && run->begin + run->size == item->begin;
    run->size += continues ? item->size : 0;
    return continues;
}

/* The elements of an array become one copy where they touch, instead of one each. */
static void add_member(expansion_t *expansion, td_map_t item)
{
    td_maps_t *maps = &expansion->list->maps;
    if (td_interval_contains(expansion->array, td_map_span(&item))) {
        if (expansion->run != expansion->first && extend(&maps->items[expansion->run], &item)) {
            return;
        }
        expansion->run = maps->count;
    }
    append(expansion->list, item);
}

/* The first component covers the mapped part of the struct, or the whole array, and takes the
 * clause's place. LLVM 19 does not count it, and therefore never unmaps it. */
static void add_component(expansion_t *expansion, td_map_t item)
{
    const td_map_t *clause = &expansion->clause;
    check_length(expansion->list, &item);
    if (expansion->list->maps.count == expansion->first) {
        item.base = clause->base;
        item.flags = (item.flags & (MOTION | TD_MAP_ALWAYS | TD_MAP_IMPLICIT | TD_MAP_PRESENT)) |
                     (clause->flags & ~(unsigned)MOTION);
    } else {
        item.flags |= clause->flags & INHERITED;
    }
    if (expansion->list->maps.count == expansion->first || td_map_has(&item, TD_MAP_POINTEE)) {
        if (!td_map_has(&item, MOTION)) {
            expansion->array = td_map_span(&item);
            expansion->run = expansion->first;
        }
        append(expansion->list, item);
    } else if (td_map_has(&item, MOTION | TD_MAP_PRESENT)) { /* else it only repeats its struct */
        add_member(expansion, item);
    }
}

void __tgt_push_mapper_component(void *handle, void *base, void *begin, int64_t size, int64_t type,
                                 const char *name)
{
    expansion_t *expansion = current_expansion;
    if (expansion == NULL || handle != expansion) {
        td_stock.__tgt_push_mapper_component(handle, base, begin, size, type, name);
        return;
    }
    add_component(expansion,
                  (td_map_t){(uintptr_t)base, (uintptr_t)begin, size, flags_of(type, true),
                             name != NULL ? name : expansion->clause.name});
}

/* A mapper needs this only to number each member's struct, in 16 bits that we do not read. */
int64_t __tgt_mapper_num_components(void *handle)
{
    return handle == current_expansion ? 0 : td_stock.__tgt_mapper_num_components(handle);
}

static void add_mapped(list_t *list, td_map_t clause, void *function)
{
    llvm_mapper_t *mapper = NULL;
    memcpy((void *)&mapper, (void *)&function, sizeof mapper);
    expansion_t expansion = {list, clause, list->maps.count, {0, 0}, list->maps.count};
    expansion_t *outer = current_expansion; /* a section's length can be any expression */
    current_expansion = &expansion;
    /* Told of `delete`, a mapper would name an array after its elements. */
    expand_mapper(mapper, (void *)clause.base, (void *)clause.begin, (int64_t)clause.size,
                  clause.flags & (MOTION | TD_MAP_POINTEE), clause.name, &expansion,
                  __tgt_push_mapper_component);
    current_expansion = outer;
    if (list->maps.count == expansion.first) {
        append(list, clause);
    }
}

static void add_contiguous(list_t *list, td_map_t clause, void *mapper)
{
    if (mapper != NULL && clause.size > 0 &&
        !td_map_has(&clause, TD_MAP_LITERAL | TD_MAP_PRIVATE)) {
        add_mapped(list, clause, mapper);
    } else {
        append(list, clause);
    }
}

/* Without the last entry, which describes one element. Clang gives the number of entries as the
 * size, unless the innermost length is a variable: then it gives the bytes of that length. */
static size_t count_dimensions(const list_t *list, const td_map_t *clause, const int64_t *size_p)
{
    if (LLVM_DIMENSIONS_IN_BYTES) { /* such a clang always gives the number */
        return clause->size - 1;
    }
    const llvm_dimension_t *dimensions = (const llvm_dimension_t *)clause->begin;
    bool is_constant =
        td_module_is_constant((td_interval_t){(uintptr_t)size_p, (uintptr_t)(size_p + 1)});
    for (size_t count = 1; count <= MOST_DIMENSIONS; count++) {
        llvm_dimension_t last = dimensions[count];
        if (last.offset == 0 && last.count == 1 &&
            (clause->size == count + 1 ||
             (!is_constant && clause->size == dimensions[count - 1].count * last.stride))) {
            return count;
        }
    }
    td_map_fatal(&list->maps, clause, "is a non-contiguous section that clang describes wrongly");
}

static void add_strided(list_t *list, td_map_t clause, const int64_t *size_p, void *mapper)
{
    const llvm_dimension_t *dimensions = (const llvm_dimension_t *)clause.begin;
    size_t count = count_dimensions(list, &clause, size_p);
    size_t element = dimensions[count].count * dimensions[count].stride, pieces = 1;
    uintptr_t start = clause.base;
    for (size_t i = 0; i < count; i++) {
        check_length(list, &(td_map_t){.size = dimensions[i].count, .name = clause.name});
        /* The stride includes the step, which only the innermost dimension lets us take out. */
        size_t unit = i + 1 == count ? element : dimensions[i].stride;
        start += dimensions[i].offset * (LLVM_DIMENSIONS_IN_BYTES ? 1 : unit);
    }
    td_map_t piece = clause;
    for (piece.size = element; count > 0 && dimensions[count - 1].stride == piece.size; count--) {
        piece.size *= dimensions[count - 1].count;
    }
    for (size_t i = 0; i < count; i++) {
        pieces *= dimensions[i].count;
    }
    for (size_t index = 0; index < pieces && piece.size > 0; index++) {
        piece.begin = start;
        for (size_t i = count, rest = index; i-- > 0; rest /= dimensions[i].count) {
            piece.begin += rest % dimensions[i].count * dimensions[i].stride;
        }
        add_contiguous(list, piece, mapper);
    }
}

/* As a member's pointee of length 0, which attaches its pointer and maps nothing. These come last,
 * when the pointers and their targets are there. */
static void add_attachments(list_t *list, const llvm_maps_t *clauses, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if ((clauses->types[i] & LLVM_MAP_ATTACH) == 0) {
            continue;
        }
        bool is_empty = i > 0 && clauses->sizes[i - 1] == 0;
        append(list, (td_map_t){(uintptr_t)clauses->bases[i], (uintptr_t)clauses->begins[i], 0,
                                TD_MAP_POINTEE | TD_MAP_MEMBER | TD_MAP_UNCOUNTED |
                                    (is_empty ? TD_MAP_TO : 0),
                                clauses->names != NULL ? clauses->names[i] : NULL});
    }
}

static void check_type(const list_t *list, const td_map_t *clause, uint64_t type)
{
    uint64_t unknown = type & ~(SHARED_BITS | LLVM_MAP_CLOSE | LLVM_MAP_ATTACH |
                                LLVM_MAP_NON_CONTIGUOUS | LLVM_MAP_MEMBER_OF);
    if (unknown != 0) {
        char problem[128];
        snprintf(problem, sizeof problem,
                 "has map type %#" PRIx64 ", which LLVM %d does not define", unknown,
                 TD_LLVM_RELEASE);
        td_map_fatal(&list->maps, clause, problem);
    }
}

td_maps_t td_clauses_read(const llvm_ident_t *ident, const llvm_maps_t *clauses, size_t count,
                          td_map_t *room)
{
    list_t list = {{room, 0, ident != NULL ? ident->source : NULL, NULL}, count + 1, room};
    for (size_t i = 0; i < count; i++) {
        uint64_t type = clauses->types[i];
        td_map_t clause = {
            .base = (uintptr_t)clauses->bases[i],
            .begin = (uintptr_t)clauses->begins[i],
            .size = clauses->sizes[i],
            .flags = flags_of(type, (type & LLVM_MAP_MEMBER_OF) != 0),
            .name = clauses->names != NULL ? clauses->names[i] : NULL,
        };
        void *mapper = clauses->mappers != NULL ? clauses->mappers[i] : NULL;
        check_length(&list, &clause);
        check_type(&list, &clause, type);
        if ((type & LLVM_MAP_NON_CONTIGUOUS) != 0) {
            add_strided(&list, clause, &clauses->sizes[i], mapper);
        } else if ((type & LLVM_MAP_ATTACH) == 0) {
            add_contiguous(&list, clause, mapper);
        }
    }
    add_attachments(&list, clauses, count);
    return list.maps;
}

void td_clauses_return_addresses(const td_maps_t *maps, const llvm_maps_t *clauses, size_t count)
{
    const td_map_t *item = maps->items;
    for (size_t i = 0; i < count; i++) {
        if ((clauses->types[i] & LLVM_MAP_RETURN_PARAM) != 0) {
            while (!td_map_has(item, TD_MAP_WANT_ADDRESS)) {
                item++;
            }
            clauses->bases[i] = (void *)item++->base;
        }
    }
}

void td_clauses_free(td_maps_t *maps, const td_map_t *room)
{
    if (maps->items != room) {
        free(maps->items);
    }
    maps->items = NULL;
    maps->count = 0;
}
