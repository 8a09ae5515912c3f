#include "data/regions.h"

#include "data/extrema.h"
#include "data/traffic.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    td_interval_t span;
    td_touch_t touch;
} access_t;

/* Of the last footprint, within their buffers. */
static TD_ARRAY(access_t) accesses;

static bool is_written(const td_operand_t *operand)
{
    return (operand->modes & (TD_WRITES | TD_KEEPS)) != 0;
}

static bool find_variable(void *context, const char *name, td_value_t *address_p)
{
    const td_builder_t *builder = context;
    for (size_t i = builder->first_resident; i < builder->buffers.count; i++) {
        const td_variable_t *variable = builder->buffers.items[i].range->handle.variable;
        const td_access_t *access = builder->traits->access;
        for (size_t j = 0; j < access->variable_count && variable != NULL; j++) {
            if (builder->traits->named[j] == variable &&
                strcmp(access->variables[j].name, name) == 0) {
                *address_p = (td_value_t){i, 0};
                return true;
            }
        }
    }
    return false;
}

static bool load_pointer(void *context, td_value_t slot, td_value_t *target_p)
{
    const td_builder_t *builder = context;
    size_t found = 0;
    for (size_t i = 0; i < builder->pointers.count; i++) {
        const td_pointer_t *pointer = &builder->pointers.items[i];
        if (pointer->slot.buffer == slot.buffer && pointer->slot.offset == slot.offset) {
            found += found == 0 || target_p->buffer != pointer->target.buffer ||
                     target_p->offset != pointer->target.offset;
            *target_p = pointer->target;
        }
    }
    return found == 1 && !is_written(&builder->buffers.items[slot.buffer]);
}

/* The kernel finds other bytes in the slot of a pointer than the host has. */
static bool overlaps_pointer(const td_builder_t *builder, size_t buffer, td_interval_t span)
{
    const td_operand_t *operand = &builder->buffers.items[buffer];
    bool does =
        operand->range != NULL && td_intervals_find(&operand->range->attachments, span) != NULL;
    for (size_t i = 0; i < builder->pointers.count && operand->holds_pointers; i++) {
        td_value_t slot = builder->pointers.items[i].slot;
        does |= slot.buffer == buffer &&
                td_intervals_overlap(span, td_interval_at((char *)operand->span.begin + slot.offset,
                                                          sizeof(void *)));
    }
    return does;
}

static bool load_integers(void *context, uint64_t buffer, td_bounds_t bytes, unsigned width,
                          td_bounds_t *values_p)
{
    const td_builder_t *builder = context;
    const td_operand_t *operand = &builder->buffers.items[buffer];
    int64_t last = (int64_t)td_operand_size(operand) - width;
    int64_t first = bytes.least >= 0 ? bytes.least : (int64_t)((uint64_t)bytes.least % width);
    last = bytes.most < last ? bytes.most : last;
    if (is_written(operand) || (operand->modes & TD_POLLS) != 0 || first > last) {
        return false;
    }
    builder->buffers.items[buffer].is_index = true;
    td_interval_t span = td_interval_at((char *)operand->span.begin + first,
                                        (size_t)((last - first) / width + 1) * width);
    return !overlaps_pointer(builder, buffer, span) &&
           td_extrema_of(operand, span, width, td_builder_needs_windows(builder), values_p);
}

/* The kernel's summary holds too, and may know better whether a buffer is used or written. */
static void touch_buffer(const td_builder_t *builder, td_touch_t touch)
{
    const td_operand_t *operand = &builder->buffers.items[touch.buffer];
    int64_t last = (int64_t)td_operand_size(operand) - 1;
    touch.bytes = (td_bounds_t){touch.bytes.least > 0 ? touch.bytes.least : 0,
                                touch.bytes.most < last ? touch.bytes.most : last};
    touch.kind = is_written(operand) ? touch.kind : TD_TOUCH_READ;
    if (operand->modes != 0 && touch.bytes.least <= touch.bytes.most) {
        td_interval_t span = {operand->span.begin + touch.bytes.least,
                              operand->span.begin + touch.bytes.most + 1};
        TD_ARRAY_PUSH(&accesses, (access_t){span, touch});
    }
}

static void on_touch(void *context, const td_touch_t *touch)
{
    const td_builder_t *builder = context;
    if (touch->buffer != TD_NO_BUFFER) {
        touch_buffer(builder, *touch);
        return;
    }
    td_touch_t each = *touch;
    each.bytes = (td_bounds_t){0, INT64_MAX};
    each.kind = each.kind == TD_TOUCH_ADD ? TD_TOUCH_ATOMIC : each.kind;
    for (each.buffer = 0; each.buffer < builder->buffers.count; each.buffer++) {
        if (each.kind != TD_TOUCH_READ ||
            (builder->buffers.items[each.buffer].modes & ~(unsigned)TD_WRITES) != 0) {
            touch_buffer(builder, each);
        }
    }
}

static td_arguments_t arguments_of(const td_builder_t *builder)
{
    return (td_arguments_t){builder->parameters.items,
                            builder->parameters.count,
                            (void *)builder,
                            find_variable,
                            load_pointer,
                            load_integers,
                            on_touch};
}

bool td_regions_are_wanted(const td_builder_t *builder)
{
    const td_access_t *access = builder->traits->access;
    if ((builder->wishes & (TD_BIND_FOOTPRINTS | TD_BIND_SHARDS)) == 0 || access->formula == NULL ||
        access->is_formula_for_cpu || builder->verdict.tie != TD_TIE_NONE) {
        return false;
    }
    bool is_wanted = (builder->wishes & TD_BIND_SHARDS) != 0;
    for (size_t i = builder->first_section; i < builder->buffers.count && !is_wanted; i++) {
        const td_operand_t *operand = &builder->buffers.items[i];
        is_wanted = td_operand_size(operand) > TD_LARGEST_UNKEPT ||
                    (operand->range != NULL && is_written(operand));
    }
    return is_wanted;
}

bool td_regions_extent(const td_builder_t *builder, uint64_t *iterations_p, uint64_t *chunk_p)
{
    td_arguments_t arguments = arguments_of(builder);
    return td_footprint_extent(builder->traits->access->formula, &arguments, iterations_p, chunk_p);
}

static int compare_accesses(const void *left, const void *right)
{
    const access_t *a = left, *b = right;
    return a->touch.buffer != b->touch.buffer
               ? (a->touch.buffer > b->touch.buffer) - (a->touch.buffer < b->touch.buffer)
               : (a->span.begin > b->span.begin) - (a->span.begin < b->span.begin);
}

static void add_region(td_builder_t *builder, size_t first, td_region_t region)
{
    td_region_t *last =
        builder->regions.count > first ? &builder->regions.items[builder->regions.count - 1] : NULL;
    if (region.span.begin >= region.span.end) {
        return;
    }
    if (last != NULL && last->is_written == region.is_written &&
        last->span.end == region.span.begin) {
        last->span.end = region.span.end;
    } else {
        TD_ARRAY_PUSH(&builder->regions, region);
    }
}

/* Sweeps over the accesses of one buffer. What is both read and written counts as written. */
static void add_regions(td_builder_t *builder, const access_t *access, const access_t *end)
{
    size_t first = builder->regions.count;
    uint32_t buffer = access->touch.buffer;
    for (uintptr_t read = 0, written = 0; access < end; access++) {
        uintptr_t *reach = access->touch.kind == TD_TOUCH_READ ? &read : &written;
        *reach = access->span.end > *reach ? access->span.end : *reach;
        td_interval_t step = {access->span.begin,
                              access + 1 < end ? access[1].span.begin : UINTPTR_MAX};
        add_region(
            builder, first,
            (td_region_t){td_interval_overlap(step, (td_interval_t){0, written}), buffer, true});
        add_region(builder, first,
                   (td_region_t){td_interval_overlap(step, (td_interval_t){written, read}), buffer,
                                 false});
    }
}

static bool is_divisible(const td_builder_t *builder, size_t buffer)
{
    const td_operand_t *operand = &builder->buffers.items[buffer];
    const td_range_t *range = operand->range;
    bool is_returned = false;
    for (size_t i = 0; i < builder->pieces.count && range != NULL; i++) {
        is_returned |= builder->pieces.items[i].begin.buffer == buffer;
    }
    /* A small section that is only read may yet become a snapshot. */
    bool is_small_input = !is_written(operand) && td_operand_size(operand) <= TD_LARGEST_UNKEPT;
    return !is_small_input && (operand->modes & (TD_POLLS | TD_KEEPS)) == 0 &&
           !operand->holds_pointers && operand->reduction.width == 0 &&
           !td_operand_is_snapshot(operand) &&
           (range == NULL || (!is_returned && range->pin == TD_MAY_MOVE && !range->is_permanent &&
                              range->attachments.root == NULL));
}

/* Little is gained on a section of which the task touches most, and a chain needs it whole. */
static bool is_mostly_touched(const td_operand_t *operand, td_interval_t hull, td_scope_t scope)
{
    return scope.kind == TD_SCOPE_LAUNCH && operand->range == NULL &&
           td_interval_size(hull) > td_operand_size(operand) / 4 * 3;
}

static void describe(td_builder_t *builder, size_t buffer, const access_t *first,
                     const access_t *end, td_scope_t scope)
{
    td_operand_t *operand = &builder->buffers.items[buffer];
    unsigned kinds = 0, widths = 0;
    td_interval_t hull = first < end ? first->span : (td_interval_t){0, 0};
    for (const access_t *at = first; at < end; at++) {
        kinds |= 1U << at->touch.kind;
        widths |= at->touch.kind == TD_TOUCH_ADD ? at->touch.width : 0;
        hull = td_interval_hull(hull, at->span);
    }
    operand->added_width = kinds == 1U << TD_TOUCH_ADD && (widths & (widths - 1)) == 0 ? widths : 0;
    operand->is_untouched_by_writes = kinds >> TD_TOUCH_WRITE == 0 &&
                                      operand->reduction.width == 0 &&
                                      (operand->modes & TD_KEEPS) == 0;
    operand->has_footprint = kinds >> TD_TOUCH_ADD == 0 && is_divisible(builder, buffer) &&
                             !is_mostly_touched(operand, hull, scope);
    if (operand->has_footprint && first < end) {
        add_regions(builder, first, end);
    }
}

void td_regions_find(td_builder_t *builder, td_scope_t scope)
{
    const td_formula_t *formula = builder->traits->access->formula;
    td_arguments_t arguments = arguments_of(builder);
    accesses.count = builder->regions.count = 0;
    if (scope.kind == TD_SCOPE_LAUNCH) {
        td_footprint_of_launch(formula, &arguments);
    } else if (scope.kind == TD_SCOPE_ENDING) {
        td_footprint_of_ending(formula, &arguments);
    } else {
        td_footprint_of_slice(formula, &arguments, scope.first, scope.count);
    }
    if (accesses.count > 1) {
        qsort(accesses.items, accesses.count, sizeof *accesses.items, compare_accesses);
    }
    for (size_t buffer = 0, first = 0, end = 0; buffer < builder->buffers.count;
         buffer++, first = end) {
        while (end < accesses.count && accesses.items[end].touch.buffer == buffer) {
            end++;
        }
        describe(builder, buffer, accesses.items + first, accesses.items + end, scope);
    }
}

void td_regions_drop(td_builder_t *builder, size_t buffer)
{
    size_t kept = 0;
    for (size_t i = 0; i < builder->regions.count && buffer != TD_NO_BUFFER; i++) {
        builder->regions.items[kept] = builder->regions.items[i];
        kept += builder->regions.items[i].buffer != buffer;
    }
    builder->regions.count = kept;
    for (size_t i = 0; i < builder->buffers.count; i++) {
        td_operand_t *operand = &builder->buffers.items[i];
        if (buffer == TD_NO_BUFFER || buffer == i) {
            operand->has_footprint = operand->is_untouched_by_writes = false;
        }
    }
}

const td_region_t *td_regions_of(const td_builder_t *builder, size_t buffer, size_t *count_p)
{
    const td_region_t *first = NULL;
    *count_p = 0;
    for (size_t i = 0; i < builder->regions.count && builder->buffers.items[buffer].has_footprint;
         i++) {
        if (builder->regions.items[i].buffer == buffer && (*count_p)++ == 0) {
            first = &builder->regions.items[i];
        }
    }
    return first;
}

td_touch_t td_regions_blame(size_t buffer, td_interval_t span)
{
    access_t worst = {.touch = {.source = ""}};
    for (const access_t *at = accesses.items; at < accesses.items + accesses.count; at++) {
        size_t size = td_interval_size(at->span), most = td_interval_size(worst.span);
        if (at->touch.buffer == buffer && td_intervals_overlap(at->span, span) &&
            (size > most || (size == most && at->touch.kind > worst.touch.kind))) {
            worst = *at;
        }
    }
    return worst.touch;
}
