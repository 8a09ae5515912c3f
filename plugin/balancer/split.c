#include "balancer/split.h"

#include "balancer/credit.h"
#include "balancer/oversize.h"
#include "balancer/steps.h"
#include "data/traffic.h"
#include "data/transfers.h"
#include "executor/accelerator.h"
#include "executor/topology.h"
#include "job/neighbourhood.h"
#include "scheduler/contest.h"
#include "scheduler/ledger.h"
#include "scheduler/state.h"
#include "slices/cut.h"
#include "slices/partials.h"
#include "support/settings.h"
#include "task/counters.h"
#include "task/verdict.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* A shard costs its rank about a fiftieth of the first. Longer ones may be more. */
#define SHORTEST_SHARD (500 * TD_MICROSECOND)
#define LONG_SHARD (4 * TD_MILLISECOND)
enum { FEWEST_SHARDS = 4, SHARDS_FOR_EACH_RANK = 16, MOST_SHARDS = 1024 };

#define LONGEST_GUESS (64.0 * LONG_SHARD)
/* A shorter loop is split only if a rank has wanted tasks within this time. */
#define LATELY (100 * TD_MILLISECOND)

#define COST_OF_SHARD (10 * TD_MICROSECOND)
#define COST_OF_BYTE 0.5 /* in each shard's copy of a tally */

/* Shards wait only for halos. Whoever else waits shows that the other rank got the data in vain. */
enum { COST_OF_RECALL = 4 };

/* In launches, after a kernel could not be split. */
enum { PAUSE = 64 };

enum { LARGEST_SNAPSHOTS = 64 << 10, SMALL_PARTS = 16 << 10 };
#define SHARD_TIME_FOR_A_BYTE 8.0

static struct {
    /* A step of the program begins with this kernel. */
    const td_kernel_t *_Atomic leader;
    atomic_int launches_since_leader;
    _Atomic td_time_t hunger;
    /* Under the scheduler's lock. */
    td_credit_t credit;
    td_time_t waited; /* for other ranks' data, as far as that is booked */
    /* Under the data lock: where the last long launch changed ranks, in parts of
     * MOST_SHARDS. */
    uint16_t borders[MOST_SHARDS];
    size_t border_count;
} latest;

static bool is_scattering(void)
{
    return td_config.policy == TD_POLICY_SCATTER;
}

/* Within a node, lent cores do better. */
static bool has_takers(const td_task_t *form, bool is_local)
{
    int devices = td_accelerators_run_shards(form->kernel) ? td_accelerator_count() : 0;
    bool has_devices =
        devices > (form->affinity == TD_AFFINITY_OFFLOAD) && form->affinity != TD_AFFINITY_CPU;
    bool has_ranks = td_transfers_have_peers() && !is_local &&
                     (is_scattering() || !td_neighbourhood_is_whole_job());
    bool may_use_gpu = form->affinity == TD_AFFINITY_OFFLOAD ||
                       (form->affinity == TD_AFFINITY_ANY && td_accelerator_count() > 0);
    return (has_devices || has_ranks) && (devices > 0 || !may_use_gpu);
}

/* Before its first run, from what the pass knows of an iteration. */
static td_time_t expected_time(const td_task_t *form)
{
    const double instruction = 0.25, open_factor = 16;
    const td_loop_t *loop = &form->kernel->loop;
    td_time_t known = td_verdict_time(form);
    double guess = (double)form->launch.trip_count * (double)loop->weight * instruction *
                   (loop->is_open ? open_factor : 1) / td_topology_layout()->threads;
    return known > 0 ? known : (td_time_t)fmin(guess, LONGEST_GUESS);
}

/* A power of two, so that borders stay borders when it changes. */
static size_t count_for(const td_task_t *form, td_time_t time)
{
    size_t usual = SHARDS_FOR_EACH_RANK * (size_t)(td_job.ranks > 2 ? td_job.ranks : 2), count = 1;
    while (2 * count <= MOST_SHARDS && 2 * count <= 4 * usual &&
           time >= (td_time_t)(2 * count) * (2 * count <= usual ? SHORTEST_SHARD : LONG_SHARD)) {
        count *= 2;
    }
    count = td_accelerators_limit_shards(form, count);
    return count >= FEWEST_SHARDS ? count : 0;
}

static void note_launch(td_kernel_t *kernel)
{
    enum { LONGEST_STEP = 256 };
    if (latest.leader == NULL || latest.leader == kernel ||
        ++latest.launches_since_leader > LONGEST_STEP) {
        latest.leader = kernel;
        latest.launches_since_leader = 0;
        td_steps_begin(kernel);
    }
}

static size_t draw(size_t salt, size_t choices)
{
    return td_contest_draw(td_config.scatter_seed, (td_uid_t){salt, td_counters.created},
                           TD_DRAW_RANK, choices);
}

/* Returns whether splitting may go on. Waiting for data that lives elsewhere costs so many times
 * its length. */
static bool book(td_time_t gain, int cost_of_waiting)
{
    td_lock(&td_scheduler.lock);
    td_time_t waited = td_handles_waited();
    td_credit_book(&latest.credit, gain - cost_of_waiting * (waited - latest.waited), td_now());
    latest.waited = waited;
    bool allows = td_credit_allows(&latest.credit, td_sharers_have_owners());
    td_unlock(&td_scheduler.lock);
    return allows;
}

static td_time_t busy_time(void)
{
    td_lock(&td_scheduler.lock);
    td_time_t busy = td_ledger_busy();
    td_unlock(&td_scheduler.lock);
    return busy;
}

void td_split_note_hunger(td_time_t now)
{
    latest.hunger = now;
}

static bool sits_out(td_kernel_t *kernel)
{
    return kernel->unsplit_launches > 0 && atomic_fetch_sub(&kernel->unsplit_launches, 1) > 0;
}

td_split_t td_split_plan(const td_task_t *form, bool is_local)
{
    const td_launch_t *launch = &form->launch;
    if ((td_config.policy != TD_POLICY_PREDICTIVE && !is_scattering()) ||
        !has_takers(form, is_local) || form->device != TD_NO_DEVICE || form->is_narrow ||
        td_verdict_of(form, launch->teams > 0 ? launch->teams : launch->answers.default_teams) !=
            TD_SLICEABLE) {
        return (td_split_t){0};
    }
    if (is_scattering()) {
        return (td_split_t){.count = 2 + draw(0, 4)};
    }
    td_time_t time = expected_time(form);
    size_t count = count_for(form, time);
    if (count > 0 && !form->is_deferred) {
        note_launch(form->kernel);
    }
    bool may_be_wanted = count > 0 && (time > LATELY || td_accelerator_count() > 0 ||
                                       td_now() - latest.hunger < LATELY + time);
    if ((!may_be_wanted && !td_sharers_have_owners()) || sits_out(form->kernel) ||
        !book(0, COST_OF_RECALL)) {
        return (td_split_t){0};
    }
    return (td_split_t){.count = count > 0 ? count : MOST_SHARDS,
                        .is_short = count == 0,
                        .began = td_now(),
                        .busy = busy_time(),
                        .relief = (td_time_t)td_counters.relief_nanoseconds,
                        .run_on_cpu = td_counters.run_on_cpu,
                        .run_on_accelerators = td_counters.run_on_accelerators};
}

/* Regions that come in numbers balance as they are. */
td_split_t td_split_plan_deferred(const td_task_t *form, bool is_local, bool is_alone,
                                  bool has_dependences)
{
    td_company_t before = form->kernel->company, now = is_alone ? TD_ALONE : TD_AMONG_OTHERS;
    if (before != now) {
        form->kernel->company = now;
    }
    bool is_single = is_alone && (before == TD_ALONE ||
                                  (before == TD_UNLAUNCHED && expected_time(form) > LATELY));
    return is_single || (has_dependences && is_scattering()) ? td_split_plan(form, is_local)
                                                             : (td_split_t){0};
}

static bool refuse(const td_split_t *split, const td_task_t *form, td_unsplit_t reason,
                   const char *culprit)
{
    form->kernel->unsplit_launches = PAUSE;
    if (!split->is_short) {
        td_counters_note_unsplit(form, reason, culprit);
    }
    return false;
}

static bool refuse_for(const td_split_t *split, const td_task_t *form, td_conflict_t conflict)
{
    char culprit[2 * sizeof(td_source_t)];
    bool has_both = conflict.name != NULL && conflict.touch.source[0] != '\0';
    snprintf(culprit, sizeof culprit, "%s%s%s", td_name_of(conflict.name).text,
             has_both ? " at " : "", conflict.touch.source);
    return refuse(split, form,
                  conflict.touch.kind == TD_TOUCH_CALL  ? TD_UNSPLIT_CALL
                  : conflict.touch.kind >= TD_TOUCH_ADD ? TD_UNSPLIT_ATOMIC
                  : conflict.is_unbounded               ? TD_UNSPLIT_UNBOUNDED
                                                        : TD_UNSPLIT_OVERLAP,
                  culprit);
}

/* Each shard would copy that again. */
static bool has_costly_clause(const td_builder_t *builder)
{
    size_t snapshots = 0;
    for (size_t i = 0; i < builder->first_section; i++) {
        snapshots += td_operand_size(&builder->buffers.items[i]);
    }
    TD_FOR_EACH_ITEM (map, builder->maps) {
        snapshots += td_map_has(map, TD_MAP_ALWAYS) ? LARGEST_SNAPSHOTS + 1 : 0;
    }
    return snapshots > LARGEST_SNAPSHOTS;
}

static bool has_data_elsewhere(const td_builder_t *builder)
{
    for (size_t i = builder->first_resident; i < builder->buffers.count; i++) {
        if (td_sharers_owner(&builder->buffers.items[i].range->handle) != TD_NO_RANK) {
            return true;
        }
    }
    return false;
}

/* Each shard starts, returns and combines its own copy of what the kernel adds to atomically. */
static bool bound_count(td_split_t *split, const td_task_t *form, const td_builder_t *builder)
{
    size_t bytes = split->tally_bytes = td_shards_tally_bytes(builder);
    if (bytes <= SMALL_PARTS || is_scattering()) {
        return true;
    }
    /* A guess may be many times too long. */
    double time = (double)expected_time(form) / (td_verdict_time(form) > 0 ? 1 : 8);
    double most = fmin(time / SHARD_TIME_FOR_A_BYTE, TD_MOST_TALLY_BYTES) / (double)bytes;
    while (split->count >= FEWEST_SHARDS && (double)split->count > most) {
        split->count /= 2;
    }
    const td_operand_t *tally = builder->buffers.items;
    while (tally->reduction.width == 0) {
        tally++;
    }
    return split->count >= FEWEST_SHARDS ||
           refuse(split, form, TD_UNSPLIT_ATOMIC, td_operand_name(tally));
}

/* As the executor would cut it, so that a sum has the same bits. False if that cannot be known. */
static bool find_cut(const td_split_t *split, const td_task_t *form, const td_builder_t *builder,
                     td_shard_t *whole_p)
{
    const td_access_t *access = builder->traits->access;
    const td_loop_t *loop = &form->kernel->loop;
    const td_launch_t *launch = &form->launch;
    if (access == NULL || access->parameter_count != builder->parameters.count ||
        access->formula == NULL) {
        return refuse(split, form, TD_UNSPLIT_NO_FORMULA, NULL);
    }
    if (form->is_deferred && loop->slot_count > 0) {
        return refuse(split, form, TD_UNSPLIT_DEFERRED_REDUCTION, NULL);
    }
    if (access->is_formula_for_cpu) {
        return refuse(split, form, TD_UNSPLIT_GPU_CODE, NULL);
    }
    td_extent_t extent = {.most_teams =
                              launch->teams > 0 ? launch->teams : launch->answers.default_teams};
    bool is_fixed = loop->slot_count == 0 || !launch->answers.shows_teams;
    for (size_t slot = 0; slot < loop->slot_count; slot++) {
        is_fixed &= loop->slots[slot] > 0;
        extent.reduced_bytes += loop->slots[slot];
    }
    if (!is_fixed || has_costly_clause(builder)) {
        return refuse(split, form, is_fixed ? TD_UNSPLIT_CLAUSE : TD_UNSPLIT_REDUCTION, NULL);
    }
    if (!td_regions_extent(builder, &extent.iterations, &extent.chunk)) {
        return refuse(split, form, TD_UNSPLIT_EXTENT, NULL);
    }
    td_cut_t cut = td_cut(loop, extent);
    *whole_p = (td_shard_t){extent.iterations, cut.grain, cut.count,
                            .reduced_bytes = extent.reduced_bytes};
    return cut.count > 1 && extent.reduced_bytes <= TD_LARGEST_REDUCTION;
}

/* The grain at which the shard ends. */
static uint32_t border(const td_split_t *split, size_t index, size_t count, td_shard_t whole)
{
    if (split->must_fit) {
        return td_oversize_border(whole, index, count);
    }
    uint32_t rest = whole.grains - whole.first;
    if (index + 1 == count || rest < 2) {
        return whole.grains;
    }
    if (is_scattering()) {
        return whole.first + 1 + draw(1 + index, rest - 1);
    }
    uint64_t parts = split->is_short ? latest.borders[index] : (index + 1) * MOST_SHARDS / count;
    /* Of the iterations, since the last grain may be short. */
    double grains = (double)whole.iterations / (double)whole.grain;
    return (uint32_t)lround(grains * (double)parts / MOST_SHARDS);
}

static size_t partials_size(const td_task_t *form, td_shard_t shard, uint32_t grains)
{
    const td_loop_t *loop = &form->kernel->loop;
    return loop->slot_count > 0 ? td_partials_size(loop, shard.reduced_bytes, grains) : 0;
}

/* The parts of all come first, and those of each shard after them. */
static void lay_out(td_split_t *split, const td_task_t *form, td_shard_t shard)
{
    size_t most = split->is_short ? latest.border_count + 1 : split->count;
    size_t at = partials_size(form, shard, shard.grains);
    size_t size = 2 * at + most * partials_size(form, shard, 1);
    split->partials = size > 0 ? td_allocate_aligned(TD_PARTIAL_ALIGNMENT, size) : NULL;
    split->launches = td_allocate(most * sizeof *split->launches);
    split->shards = td_allocate(most * sizeof *split->shards);
    split->ranks = td_allocate(most * sizeof *split->ranks);
    split->count = 0;
    for (size_t i = 0; i < most; i++, shard.first += shard.count) {
        shard.count = border(split, i, most, shard) - shard.first;
        if (shard.count == 0) {
            continue;
        }
        uint64_t first = shard.first * shard.grain;
        uint64_t count = shard.first + shard.count == shard.grains ? shard.iterations - first
                                                                   : shard.count * shard.grain;
        td_annex_t annex = {size > 0 ? split->partials + at : NULL,
                            partials_size(form, shard, shard.count), false};
        at += annex.size;
        split->shards[split->count] =
            (td_shard_data_t){{TD_SCOPE_ITERATIONS, first, count}, annex, NULL};
        split->launches[split->count] = form->launch;
        split->launches[split->count].trip_count = count;
        split->launches[split->count++].shard = shard;
    }
}

static void note_borders(const td_split_t *split)
{
    latest.border_count = 0;
    for (size_t i = 1; i < split->count; i++) {
        const td_shard_t *shard = &split->launches[i].shard;
        if (split->ranks[i - 1] != split->ranks[i]) {
            double part = (double)(shard->first * shard->grain) / (double)shard->iterations;
            latest.borders[latest.border_count++] = (uint16_t)lround(part * MOST_SHARDS);
        }
    }
}

static void clear(td_split_t *split)
{
    free(split->launches);
    free(split->shards);
    free(split->ranks);
    free(split->partials);
    *split = (td_split_t){0};
}

bool td_split_bind(td_split_t *split, const td_task_t *form, td_builder_t *builder)
{
    td_shard_t whole;
    td_conflict_t conflict;
    bool has_devices = td_accelerator_count() > 0 && form->affinity != TD_AFFINITY_CPU;
    bool is_oversize = td_oversize_needs_shards(form, builder);
    if (is_oversize && split->is_short) {
        *split = (td_split_t){0};
    }
    bool is_wanted = (split->count > 0 || is_oversize) && builder->verdict.tie == TD_TIE_NONE &&
                     (builder->verdict.stay == TD_MAY_MOVE || has_devices) &&
                     (!split->is_short || (latest.border_count > 0 && has_data_elsewhere(builder)));
    bool is_split = is_wanted && find_cut(split, form, builder, &whole);
    if (is_split && is_oversize) {
        size_t count = td_oversize_count(form, builder, whole, split->count);
        split->must_fit = count > 0;
        split->count = split->must_fit ? count : split->count;
        is_split = split->count > 0;
    }
    is_split = is_split && (split->must_fit || bound_count(split, form, builder));
    if (is_split) {
        lay_out(split, form, whole);
        is_split =
            split->count > 1 && (td_shards_bind(builder, split->shards, split->count, &conflict) ||
                                 refuse_for(split, form, conflict));
    }
    if (!is_split) {
        clear(split);
        return false;
    }
    if (split->partials != NULL) {
        td_shards_hold(builder, &split->held);
    }
    /* Index arrays are scanned only once. */
    split->began = atomic_exchange(&form->kernel->has_been_split, true) ? split->began : td_now();
    td_counters.split++;
    td_counters.shards += split->count + (split->partials != NULL);
    return true;
}

static int compare_launches(const void *left, const void *right)
{
    uint32_t a = ((const td_launch_t *)left)->shard.first;
    uint32_t b = ((const td_launch_t *)right)->shard.first;
    return (a > b) - (a < b);
}

void td_split_note_done(const td_split_t *split, const td_task_t *task)
{
    if (task->launch.shard.count > 0) {
        const td_launch_t *launch =
            bsearch(&task->launch, split->launches, split->count, sizeof *launch, compare_launches);
        split->ranks[launch - split->launches] = task->ran_on_rank;
    }
}

bool td_split_join(const td_split_t *split, const td_task_t *form, td_launch_t *launch_p,
                   td_annex_t *annex_p)
{
    td_shard_t whole = split->launches[0].shard;
    td_partials_t all = {&form->kernel->loop, whole.grains, split->partials};
    for (size_t i = 0; i < split->count && split->partials != NULL; i++) {
        td_shard_t shard = split->launches[i].shard;
        td_partials_place(&all, shard.first,
                          &(td_partials_t){all.loop, shard.count, split->shards[i].annex.bytes});
    }
    *launch_p = split->launches[0];
    launch_p->trip_count = 1;
    launch_p->shard.count = 0;
    *annex_p = (td_annex_t){split->partials, partials_size(form, whole, whole.grains), true};
    return split->partials != NULL;
}

/* Devices that share a loop settle among themselves which of them is worth using. */
void td_split_end(td_split_t *split)
{
    bool has_used_cpu = td_counters.run_on_cpu - split->run_on_cpu > (split->partials != NULL);
    bool has_shared = td_counters.run_on_accelerators != split->run_on_accelerators &&
                      (has_used_cpu || td_accelerator_count() > 1);
    td_time_t idle = td_now() - split->began - (busy_time() - split->busy);
    td_time_t each = COST_OF_SHARD + (td_time_t)(COST_OF_BYTE * (double)split->tally_bytes);
    td_time_t loss = has_shared ? 0 : idle + (td_time_t)split->count * each;
    if (!is_scattering() && !split->must_fit) {
        book((td_time_t)td_counters.relief_nanoseconds - split->relief - loss, 1);
    }
    td_steps_note_join(!split->is_short);
    td_data_lock();
    if (!split->is_short) {
        note_borders(split);
    }
    td_shards_release(&split->held);
    td_data_unlock();
    clear(split);
}
