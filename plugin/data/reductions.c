#include "data/reductions.h"

#include "data/regions.h"
#include "data/transfers.h"

/* Each pending task has a part of this size. A region has only as many shards as theirs allows. */
enum { LARGEST_REDUCTION = 16 << 10, LARGEST_IN_SHARDS = 4 << 20 };

/* The reduction of the only parameter that leads to the buffer, or none. */
static td_reduction_t declared(const td_builder_t *builder, size_t buffer)
{
    td_reduction_t reduction = {0};
    size_t users = 0;
    for (size_t i = 0; i < builder->parameters.count; i++) {
        td_value_t value = builder->parameters.items[i];
        td_reduction_t own = builder->traits->access->parameters[i].reduction;
        users += value.buffer == buffer;
        if (value.buffer == buffer && own.width != 0 && value.offset % own.width == 0) {
            reduction = own;
        }
    }
    for (size_t i = 0; i < builder->pointers.count && reduction.width != 0; i++) {
        users += builder->pointers.items[i].target.buffer == buffer;
    }
    return users == 1 ? reduction : (td_reduction_t){0};
}

static bool is_plain(const td_builder_t *builder, size_t buffer)
{
    const td_operand_t *operand = &builder->buffers.items[buffer];
    const td_range_t *range = operand->range;
    size_t returned = 0;
    for (size_t i = 0; i < builder->pieces.count; i++) {
        td_piece_t piece = builder->pieces.items[i];
        returned += piece.begin.buffer == buffer ? piece.size : 0;
    }
    if (range == NULL) {
        return returned == td_operand_size(operand) && (operand->flags & TD_MAP_TO) != 0;
    }
    /* A resident variable is best left on its accelerator, unless the task can go elsewhere. */
    bool may_leave = (td_transfers_have_peers() || (builder->wishes & TD_BIND_SHARDS) != 0) &&
                     builder->environment == 0 && builder->verdict.stay == TD_MAY_MOVE;
    return may_leave && returned == 0 && range->pin == TD_MAY_MOVE && !range->is_permanent &&
           range->attachments.root == NULL && range->hazards.granted == 0 &&
           td_list_is_empty(&range->hazards.waiting);
}

bool td_reductions_find(td_builder_t *builder)
{
    bool is_deferred = (builder->wishes & TD_BIND_DEFERRED) != 0;
    bool has_shards = (builder->wishes & TD_BIND_SHARDS) != 0;
    size_t largest = has_shards && (builder->wishes & TD_BIND_TALLIES) != 0 ? LARGEST_IN_SHARDS
                     : has_shards || is_deferred                            ? LARGEST_REDUCTION
                                                                            : 0;
    for (size_t i = 0; i < builder->buffers.count && largest > 0; i++) {
        td_operand_t *operand = &builder->buffers.items[i];
        size_t size = td_operand_size(operand);
        if (size > largest || (operand->modes & TD_WRITES) == 0 || operand->holds_pointers) {
            continue;
        }
        td_reduction_t reduction =
            is_deferred && size <= LARGEST_REDUCTION ? declared(builder, i) : (td_reduction_t){0};
        if (operand->added_width != 0 && operand->span.begin % operand->added_width == 0) {
            reduction = (td_reduction_t){TD_REDUCE_SUM, TD_REDUCE_UNSIGNED, operand->added_width};
        }
        if (!td_reduction_fits(reduction, size) || !is_plain(builder, i)) {
            continue;
        }
        td_handle_t *handle = operand->range != NULL ? &operand->range->handle : NULL;
        if (handle != NULL &&
            !td_replica_try_acquire(td_replica_main(handle), operand->span, TD_READ_WRITE)) {
            td_handle_wait(handle);
            return false;
        }
        operand->reduction = reduction;
        td_regions_drop(builder, i);
        td_builder_add_output(builder, i);
    }
    return true;
}
