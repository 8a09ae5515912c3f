#include "data/shards.h"

#include "data/transfers.h"

#include <stdlib.h>

typedef struct {
    td_region_t region;
    size_t shard;
} use_t;

static TD_ARRAY(use_t) uses; /* of the buffers that the kernel may write */

static void add_uses(const td_builder_t *builder, const td_binding_t *binding, size_t shard)
{
    for (uint32_t i = 0; i < builder->buffers.count; i++) {
        const td_buffer_t *buffer = &binding->buffers[i];
        /* An output in the program's memory is ordered by its hull. */
        bool is_output = buffer->kind <= TD_BUFFER_STAGED && buffer->hazard.owner != NULL;
        if ((builder->buffers.items[i].modes & TD_WRITES) == 0 || td_buffer_is_part(buffer)) {
            continue;
        }
        if (is_output && buffer->is_written) {
            TD_ARRAY_PUSH(&uses, (use_t){{buffer->hazard.span, i, true}, shard});
            continue;
        }
        TD_FOR_EACH_REGION (region, buffer) {
            TD_ARRAY_PUSH(&uses, (use_t){{region.span, i, region.is_written}, shard});
        }
    }
}

static int compare(const void *left, const void *right)
{
    const td_region_t *a = left, *b = right;
    return a->buffer != b->buffer
               ? (a->buffer > b->buffer) - (a->buffer < b->buffer)
               : (a->span.begin > b->span.begin) - (a->span.begin < b->span.begin);
}

/* The wider of two uses that conflict, or NULL. Those of one shard never overlap. */
static const use_t *find_conflict(void)
{
    if (uses.count > 1) {
        qsort(uses.items, uses.count, sizeof *uses.items, compare);
    }
    const use_t *farthest[2] = {NULL, NULL}; /* that reads, and that writes */
    for (size_t i = 0; i < uses.count; i++) {
        const use_t *at = &uses.items[i];
        for (uint32_t writes = !at->region.is_written; writes < 2; writes++) {
            const use_t *other = farthest[writes];
            if (other != NULL && other->region.buffer == at->region.buffer &&
                other->region.span.end > at->region.span.begin) {
                return td_interval_size(other->region.span) > td_interval_size(at->region.span)
                           ? other
                           : at;
            }
        }
        const use_t **own = &farthest[at->region.is_written];
        if (*own == NULL || (*own)->region.buffer != at->region.buffer ||
            (*own)->region.span.end < at->region.span.end) {
            *own = at;
        }
    }
    return NULL;
}

bool td_shards_bind(td_builder_t *builder, td_shard_data_t *shards, size_t count,
                    td_conflict_t *conflict_p)
{
    const use_t *conflict = NULL;
    size_t bound = 0;
    uses.count = 0;
    while (bound < count && conflict == NULL) {
        td_regions_find(builder, shards[bound].scope);
        shards[bound].data = td_binding_finish(builder, shards[bound].annex);
        add_uses(builder, shards[bound].data, bound);
        bound++;
        conflict = bound == 2 || bound == count ? find_conflict() : NULL; /* most show at once */
    }
    if (conflict == NULL) {
        return true;
    }
    const td_operand_t *operand = &builder->buffers.items[conflict->region.buffer];
    td_regions_find(builder, shards[conflict->shard].scope);
    td_touch_t touch = td_regions_blame(conflict->region.buffer, conflict->region.span);
    *conflict_p = (td_conflict_t){td_operand_name(operand), touch,
                                  (size_t)(touch.bytes.most - touch.bytes.least) + 1 ==
                                      td_operand_size(operand)};
    while (bound > 0) {
        td_binding_discard(shards[--bound].data);
    }
    td_regions_find(builder, (td_scope_t){TD_SCOPE_LAUNCH, 0, 0});
    return false;
}

void td_shards_hold(const td_builder_t *builder, td_held_ranges_t *held)
{
    for (size_t i = builder->first_resident; i < builder->buffers.count; i++) {
        td_range_t *range = builder->buffers.items[i].range;
        if (range != NULL) {
            range->handle.users++;
            range->hazards.unbound++;
            TD_ARRAY_PUSH(held, range);
        }
    }
}

void td_shards_release(td_held_ranges_t *held)
{
    for (size_t i = 0; i < held->count; i++) {
        if (--held->items[i]->hazards.unbound == 0 && held->items[i]->pin != TD_MAY_MOVE) {
            td_data_signal();
        }
        td_handle_release(&held->items[i]->handle);
    }
    free((void *)held->items);
    *held = (td_held_ranges_t){0};
}

void td_shards_find_ending(td_builder_t *builder)
{
    td_regions_find(builder, (td_scope_t){TD_SCOPE_ENDING, 0, 0});
    for (size_t i = builder->first_resident;
         i < builder->buffers.count && builder->verdict.tie != TD_TIE_NONE; i++) {
        td_regions_drop(builder, i);
    }
}

size_t td_shards_tally_bytes(const td_builder_t *builder)
{
    size_t bytes = 0;
    for (size_t i = 0; i < builder->buffers.count; i++) {
        const td_operand_t *operand = &builder->buffers.items[i];
        bytes += operand->reduction.width != 0 ? td_operand_size(operand) : 0;
    }
    return bytes;
}
