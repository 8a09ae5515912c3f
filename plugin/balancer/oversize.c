#include "balancer/oversize.h"

#include "data/shards.h"
#include "data/windows.h"
#include "executor/accelerator.h"
#include "slices/cut.h"
#include "slices/partials.h"
#include "task/counters.h"
#include "task/verdict.h"

#include <math.h>
#include <stdio.h>

enum { MOST_SHARDS = 1024 };

/* If so many fit side by side, copies overlap with kernels, and the pool keeps their blocks. */
enum { SIDE_BY_SIDE = 8 };

static td_whole_t verdict_of(const td_task_t *task)
{
    const td_launch_t *launch = &task->launch;
    return td_verdict_of(task, launch->teams > 0 ? launch->teams : launch->answers.default_teams);
}

bool td_oversize_needs_shards(const td_task_t *form, const td_builder_t *builder)
{
    return builder->is_oversize && verdict_of(form) == TD_SLICEABLE &&
           td_accelerators_run_shards(form->kernel) &&
           td_room_total(td_builder_room(builder)) > td_memory_largest_capacity();
}

uint32_t td_oversize_border(td_shard_t whole, size_t index, size_t count)
{
    double grains = (double)whole.iterations / (double)whole.grain;
    return index + 1 < count ? (uint32_t)lround(grains * (double)(index + 1) / (double)count)
                             : whole.grains;
}

/* If one does not, the builder is left with its footprint. */
static bool all_fit(const td_loop_t *loop, td_builder_t *builder, td_shard_t whole, size_t count,
                    size_t side_by_side)
{
    bool fit = true;
    for (uint32_t i = 0, first = 0, end = 0; i < count && fit; i++, first = end) {
        end = td_oversize_border(whole, i, count);
        if (end == first) {
            continue;
        }
        uint64_t begin = first * whole.grain;
        uint64_t beyond = end == whole.grains ? whole.iterations : end * whole.grain;
        td_regions_find(builder, (td_scope_t){TD_SCOPE_ITERATIONS, begin, beyond - begin});
        td_room_t room = td_builder_room(builder);
        if (loop->slot_count > 0) {
            room.windows += td_block_room(td_partials_size(loop, whole.reduced_bytes, end - first));
        }
        fit = room.whole + side_by_side * room.windows <= td_memory_largest_capacity();
    }
    return fit;
}

/* A power of two, so that the borders are among those of the policy's shards. */
static size_t search(const td_loop_t *loop, td_builder_t *builder, td_shard_t whole, size_t wished)
{
    size_t most = TD_MOST_TALLY_BYTES / (1 + td_shards_tally_bytes(builder));
    most = most < MOST_SHARDS ? most : MOST_SHARDS;
    wished = wished < most ? wished : 0;
    for (size_t side_by_side = SIDE_BY_SIDE; side_by_side > 0; side_by_side /= 2) {
        for (size_t count = 2; count <= most && count / 2 < whole.grains; count *= 2) {
            if ((count >= wished || count >= whole.grains) &&
                all_fit(loop, builder, whole, count, side_by_side)) {
                return count;
            }
        }
    }
    return 0;
}

/* The name of the buffer that takes the most room. */
static const char *blame(const td_builder_t *builder)
{
    const char *name = NULL;
    for (size_t i = 0, most = 0; i < builder->buffers.count; i++) {
        size_t size = td_interval_size(td_operand_window(builder, i));
        name = size > most ? td_operand_name(&builder->buffers.items[i]) : name;
        most = size > most ? size : most;
    }
    return name;
}

size_t td_oversize_count(const td_task_t *form, td_builder_t *builder, td_shard_t whole,
                         size_t wished)
{
    size_t count = search(&form->kernel->loop, builder, whole, wished);
    /* The shards that are wished for can still run on CPUs. */
    if (count == 0 && (wished == 0 || form->affinity == TD_AFFINITY_OFFLOAD)) {
        td_counters_note_unsplit(form, TD_UNSPLIT_TOO_LARGE, blame(builder));
    }
    td_regions_find(builder, (td_scope_t){TD_SCOPE_LAUNCH, 0, 0});
    return count;
}

static bool reduces_too_much(const td_loop_t *loop)
{
    int64_t bytes = 0;
    for (size_t slot = 0; slot < loop->slot_count; slot++) {
        bytes += loop->slots[slot];
    }
    return bytes > TD_LARGEST_REDUCTION;
}

static td_reason_text_t reason_for(const td_task_t *task, const char **culprit_p)
{
    const td_reason_count_t *noted = task->kernel->unsplit_counts;
    if (task->environment != 0) {
        return (td_reason_text_t){"", "they name TARGETDART_DEVICE(n)", "name TARGETDART_OFFLOAD"};
    }
    if (task->data->tied_for != TD_MAY_MOVE) {
        return td_stay_texts[task->data->tied_for];
    }
    if (verdict_of(task) != TD_SLICEABLE) {
        return td_whole_texts[verdict_of(task)];
    }
    if (reduces_too_much(&task->kernel->loop)) {
        return td_whole_texts[TD_WHOLE_LARGE_REDUCTION];
    }
    if (!td_accelerators_run_shards(task->kernel)) {
        return td_unsplit_texts[TD_UNSPLIT_GPU_CODE];
    }
    *culprit_p = noted != NULL ? noted->culprit.text : "";
    return td_unsplit_texts[noted != NULL ? noted->reason : TD_UNSPLIT_TOO_LARGE];
}

void td_oversize_explain(const td_task_t *task, char *text, size_t size)
{
    const char *culprit = "";
    td_reason_text_t reason = reason_for(task, &culprit);
    snprintf(text, size, "; such regions are not split to fit: %s%s%s; to change it, %s",
             reason.cause, culprit[0] != '\0' ? ": " : "", culprit, reason.remedy);
}
