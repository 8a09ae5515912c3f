#include "executor/slices.h"

#include "executor/answers.h"
#include "executor/helpers.h"
#include "slices/cut.h"
#include "slices/grains.h"
#include "slices/partials.h"
#include "support/log.h"
#include "support/settings.h"
#include "task/counters.h"
#include "task/verdict.h"
#include "llvm/stock.h"

#include <inttypes.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>

/* Less work does not pay for the hand-over of a core. */
#define WORK_FOR_A_HELPER (20 * TD_MICROSECOND)

/* A shorter slice, or one with fewer iterations, says little of the pace. */
#define SHORTEST_SAMPLE (10 * TD_MICROSECOND)
enum { SMALLEST_SAMPLE = 16 };

/* A longer setup is measured again, in case the thread was interrupted. */
#define NOTABLE_SETUP (2 * TD_MICROSECOND)

struct td_slicing {
    const td_task_t *task;
    const td_outlined_t *teams;
    td_view_t view;
    td_league_t league;
    td_extent_t extent;
    td_cut_t cut;
    uint32_t grains_before, grains_after; /* that other shards run */
    td_partials_t partials;
    td_grains_t *ranges; /* one for each of the rank's teams */
    int range_count;
    bool counts_teams; /* one without iterations adds to the reduction */
    td_time_t aim;     /* the time of a slice; 0 if each team just runs its range */
    td_invitation_t invitation;
    td_contention_t *contention; /* for the first range's thread to watch; or NULL */
    uint64_t helped_before;      /* that thread's latest slice */
    atomic_bool is_closed;       /* to helpers */
    atomic_int ranges_ending;
    _Atomic uint64_t slices, helped;
};

/* One team. Those before and after the slices have no iterations. */
typedef struct td_slice {
    td_slicing_t *slicing;
    enum { MEASURES, RUNS_PART, RUNS_ALL, ADDS_UP } role;
    uint32_t first, count; /* grains */
    bool is_in_loop;
} td_slice_t;

td_share_t td_slice_begin_loop(uint64_t iterations, uint64_t chunk)
{
    td_slice_t *slice = td_view.slice;
    td_slicing_t *slicing = slice->slicing;
    slice->is_in_loop = true;
    if (slice->role == MEASURES) {
        slicing->extent.iterations = iterations;
        slicing->extent.chunk = chunk;
    }
    uint64_t first = (slicing->grains_before + slice->first) * slicing->cut.grain;
    if (slice->count == 0 || first >= iterations) {
        return (td_share_t){.first = iterations, .stride = 1};
    }
    /* The bounds are those that were measured, in case the loop changes what they are read from. */
    bool has_last = slice->first + slice->count == slicing->cut.count + slicing->grains_after;
    uint64_t count =
        has_last ? slicing->extent.iterations - first : slice->count * slicing->cut.grain;
    uint64_t rest = iterations - first;
    return (td_share_t){first, count < rest ? count : rest, rest, has_last};
}

void td_slice_end_loop(void)
{
    td_view.slice->is_in_loop = false;
}

static bool reduces(const td_slicing_t *slicing)
{
    return slicing->partials.loop->slot_count > 0;
}

int32_t td_slice_reduce(const llvm_ident_t *ident, void **list, llvm_combine_t *combine)
{
    const td_slice_t *slice = td_view.slice;
    td_slicing_t *slicing = slice->slicing;
    /* That of a parallel region. Unless the teams reduce as well, they may share its variable. */
    if (slice->is_in_loop) {
        return !reduces(slicing) && (ident->flags & LLVM_IDENT_ATOMIC_REDUCE) != 0
                   ? LLVM_REDUCE_ATOMICALLY
                   : LLVM_REDUCE_PLAINLY;
    }
    switch (slice->role) {
    case MEASURES:
        slicing->extent.reduced_bytes = td_partials_measure(slicing->partials.loop, list);
        slicing->counts_teams = slicing->task->launch.answers.shows_teams &&
                                !td_partials_are_neutral(slicing->partials.loop, list, combine);
        return LLVM_REDUCE_NOTHING;
    case RUNS_PART:
        td_partials_store(&slicing->partials, slice->first, list);
        return LLVM_REDUCE_NOTHING;
    case ADDS_UP:
        td_partials_add_up(&slicing->partials, list, combine);
        break;
    case RUNS_ALL:
        break;
    }
    return LLVM_REDUCE_PLAINLY;
}

static void run_team(td_slice_t slice)
{
    td_view.slice = &slice;
    td_call_outlined(slice.slicing->teams, __kmpc_global_thread_num(&td_no_source), 0);
    td_view.slice = NULL;
}

static void enter(td_slicing_t *slicing)
{
    td_view = slicing->view;
    td_league_enter(&slicing->league);
}

static bool is_scattering(void)
{
    return td_config.policy == TD_POLICY_SCATTER;
}

static uint32_t draw_length(const td_slicing_t *slicing, uint32_t salt)
{
    uint64_t key = ((uint64_t)td_config.scatter_seed << 20) + slicing->task->uid.serial;
    return 1 + (uint32_t)(((key << 12) + salt) * 0x9e3779b97f4a7c15 >> 32) %
                   (slicing->cut.count / 4 + 1);
}

static void watch_pace(td_slicing_t *slicing, uint64_t iterations, td_time_t time, td_time_t now)
{
    uint64_t helped = slicing->helped;
    int helpers = td_helpers_count();
    bool is_helped = helped != slicing->helped_before;
    slicing->helped_before = helped;
    if (time >= SHORTEST_SAMPLE && iterations >= SMALLEST_SAMPLE &&
        (is_helped || helpers <= 0 || slicing->is_closed)) {
        td_contention_sample(slicing->contention, now, (double)time / (double)iterations,
                             is_helped ? fmax(1, helpers) / slicing->range_count : 0);
    }
    bool is_closed = !td_contention_welcomes(slicing->contention, now);
    if (is_closed != slicing->is_closed) {
        slicing->is_closed = is_closed;
        td_helpers_ask(&slicing->invitation,
                       !is_closed && slicing->ranges_ending < slicing->range_count);
    }
}

/* Returns how many slices that was. The time is that of the thread's last look at the clock. */
static uint32_t run_claim(td_slicing_t *slicing, td_grains_t *range, bool from_back,
                          td_time_t *now_p)
{
    td_grain_claim_t claim = td_grains_claim(range, from_back);
    if (claim.ends_range && slicing->aim > 0 && ++slicing->ranges_ending == slicing->range_count) {
        td_helpers_ask(&slicing->invitation, false);
    }
    uint32_t each = reduces(slicing) ? 1 : claim.count;
    for (uint32_t first = claim.first; first < claim.first + claim.count; first += each) {
        run_team((td_slice_t){slicing, RUNS_PART, first, each, false});
    }
    if (claim.count > 0 && is_scattering()) {
        range->length = draw_length(slicing, claim.first);
    } else if (claim.count > 0 && slicing->aim > 0) {
        td_time_t began = *now_p;
        *now_p = td_now();
        td_grains_learn(range, claim.count, *now_p - began, slicing->aim);
        if (!from_back && range == slicing->ranges && slicing->contention != NULL) {
            watch_pace(slicing, claim.count * slicing->cut.grain, *now_p - began, *now_p);
        }
    }
    return claim.count > 0 ? claim.count / each : 0;
}

static uint64_t drain(td_slicing_t *slicing, int index, bool from_back)
{
    td_time_t now = slicing->aim > 0 ? td_now() : 0;
    if (!from_back) {
        slicing->ranges[index].began = now;
    }
    uint64_t slices = 0;
    for (uint32_t more = 1; more > 0; slices += more) {
        more = run_claim(slicing, &slicing->ranges[index], from_back, &now);
    }
    return slices;
}

/* A range that takes its thread less than a slice's time is better left in that thread's cache. */
static bool needs_help(const td_slicing_t *slicing, const td_grains_t *range)
{
    while (!range->is_ending && (range->began == 0 || td_now() - range->began < slicing->aim)) {
        sched_yield();
    }
    return !range->is_ending;
}

/* libomp may have started fewer teams than there are ranges. */
static void work(td_slicing_t *slicing, int team, int teams)
{
    enter(slicing);
    uint64_t slices = 0;
    for (int index = team; index < slicing->range_count; index += teams) {
        slices += drain(slicing, index, false);
    }
    for (int step = 1; step < teams && teams == slicing->range_count && slicing->aim > 0; step++) {
        int index = (team + step) % slicing->range_count;
        slices += needs_help(slicing, &slicing->ranges[index]) ? drain(slicing, index, true) : 0;
    }
    slicing->slices += slices;
}

static void work_in_league(const int32_t *thread, const int32_t *member, void *slicing)
{
    (void)thread;
    (void)member;
    work(slicing, omp_get_team_num(), omp_get_num_teams());
    td_view = (td_view_t){0};
}

bool td_slices_help(td_slicing_t *slicing, int helper)
{
    if (slicing->is_closed) {
        return false;
    }
    td_teams_enter_helper(&slicing->task->launch);
    enter(slicing);
    td_time_t now = td_now();
    uint32_t slices = 0;
    for (int step = 0; step < slicing->range_count && slices == 0; step++) {
        slices = run_claim(slicing, &slicing->ranges[(helper + step) % slicing->range_count], true,
                           &now);
    }
    slicing->helped += slices;
    td_view = (td_view_t){0};
    return slices > 0;
}

/* 0 makes each claim take a whole range. */
static uint32_t first_length(const td_slicing_t *slicing, td_time_t expected)
{
    if (slicing->aim == 0 || is_scattering()) {
        return slicing->aim == 0 ? 0 : draw_length(slicing, 0);
    }
    double grains = (double)slicing->cut.count / slicing->range_count;
    double length = expected > slicing->aim ? grains * (double)slicing->aim / (double)expected : 0;
    return 1 + (uint32_t)length;
}

static int helpers_wanted(const td_slicing_t *slicing, td_time_t expected)
{
    if (slicing->aim == 0 || slicing->league.plan.threads > 1 ||
        slicing->task->running_on != TD_CPU) {
        return 0;
    }
    int64_t by_grains = (int64_t)slicing->cut.count - slicing->range_count;
    int64_t by_time = expected / WORK_FOR_A_HELPER < INT32_MAX / slicing->range_count
                          ? expected / WORK_FOR_A_HELPER * slicing->range_count
                          : INT32_MAX;
    return (int)(by_time > 0 && by_time < by_grains ? by_time : by_grains);
}

static void invite_helpers(td_slicing_t *slicing, int wanted)
{
    td_kernel_t *kernel = slicing->task->kernel;
    if (wanted <= 0 || !td_helpers_may_come()) {
        return;
    }
    if (!is_scattering() && !atomic_exchange(&kernel->is_watched, true)) {
        slicing->contention = &kernel->contention;
        slicing->is_closed = !td_contention_welcomes(slicing->contention, td_now());
    }
    td_helpers_invite(&slicing->invitation, slicing, wanted);
    td_helpers_ask(&slicing->invitation, !slicing->is_closed);
}

static void run_slices(const llvm_ident_t *ident, td_slicing_t *slicing)
{
    const td_teams_plan_t *plan = &slicing->league.plan;
    td_time_t expected = td_verdict_time(slicing->task);
    td_grains_t ranges[plan->real_teams];
    slicing->ranges = ranges;
    slicing->range_count = plan->real_teams;
    for (int i = 0; i < plan->real_teams; i++) {
        td_grains_init(&ranges[i], slicing->cut.count, i, plan->real_teams,
                       first_length(slicing, expected));
    }
    invite_helpers(slicing, helpers_wanted(slicing, expected));
    if (plan->has_league && plan->real_teams * plan->threads > 1) {
        td_teams_fork(ident, plan);
        td_league_fork(ident, work_in_league, slicing);
    } else {
        work(slicing, 0, 1);
    }
    td_helpers_dismiss(&slicing->invitation);
    if (slicing->contention != NULL) {
        slicing->task->kernel->is_watched = false;
    }
    slicing->ranges = NULL;
}

static void run_reduction(const llvm_ident_t *ident, td_slicing_t *slicing)
{
    _Alignas(TD_PARTIAL_ALIGNMENT) char small[4096];
    size_t size =
        td_partials_size(slicing->partials.loop, slicing->extent.reduced_bytes, slicing->cut.count);
    char *large = size > sizeof small ? td_allocate_aligned(TD_PARTIAL_ALIGNMENT, size) : NULL;
    slicing->partials.count = slicing->cut.count;
    slicing->partials.memory = large != NULL ? large : small;
    run_slices(ident, slicing);
    td_view = slicing->view;
    td_view.league = &slicing->league;
    run_team((td_slice_t){slicing, ADDS_UP, 0, 0, false});
    slicing->partials.memory = NULL;
    free(large);
}

/* A floating-point sum is cut even if that gains no time, for the sake of its bits. */
static td_whole_t judge(const td_task_t *task, td_teams_plan_t plan, bool *is_shared_p)
{
    int threads = plan.real_teams * plan.threads;
    bool has_company = threads > 1 || (task->running_on == TD_CPU && td_helpers_may_come());
    bool is_short = td_verdict_is_short(task, threads);
    *is_shared_p = is_scattering() || (has_company && !is_short);
    return *is_shared_p || task->kernel->loop.is_ordered ? TD_SLICEABLE
           : has_company                                 ? TD_WHOLE_SHORT
                                                         : TD_WHOLE_ALONE;
}

static td_time_t time_empty_team(td_slicing_t *slicing)
{
    td_time_t began = td_now();
    run_team((td_slice_t){slicing, MEASURES, 0, 0, false});
    return td_now() - began;
}

static void measure(td_slicing_t *slicing, bool is_shared)
{
    td_view.league = &slicing->league;
    if (!is_shared) {
        run_team((td_slice_t){slicing, MEASURES, 0, 0, false});
        return;
    }
    td_time_t time = time_empty_team(slicing);
    td_time_t again = time > NOTABLE_SETUP ? time_empty_team(slicing) : time;
    slicing->task->kernel->setup_time = again < time ? again : time;
    slicing->aim = td_verdict_slice_time(slicing->task);
}

/* The plan rests on the host's trip count, which may be out of date. Wide teams are for the
 * parallel regions within an iteration, and must not share out the terms of a sum. */
static void fit_plan(td_teams_plan_t *plan, const td_loop_t *loop, td_cut_t cut)
{
    int32_t threads = plan->real_teams * plan->threads;
    if (plan->has_league && cut.count > (uint32_t)plan->real_teams) {
        plan->real_teams = cut.count < (uint32_t)threads ? (int32_t)cut.count : threads;
    }
    bool is_wide = loop->is_open && (cut.grain == 1 || !loop->is_ordered);
    plan->threads = is_wide ? threads / plan->real_teams : 1;
}

static bool is_as_planned(const td_slicing_t *slicing)
{
    const td_task_t *task = slicing->task;
    const td_shard_t *shard = &task->launch.shard;
    size_t buffers = task->data->count.buffers;
    size_t needed = td_partials_size(slicing->partials.loop, shard->reduced_bytes,
                                     shard->count > 0 ? shard->count : shard->grains);
    return slicing->extent.iterations == shard->iterations &&
           slicing->extent.reduced_bytes == shard->reduced_bytes &&
           (!reduces(slicing) || (buffers > 0 && task->data->buffers[buffers - 1].size >= needed));
}

/* Its origin has cut the loop, and joins the parts of reductions. */
static void run_shard(const llvm_ident_t *ident, td_task_t *task, td_slicing_t *slicing)
{
    const td_shard_t *shard = &task->launch.shard;
    if (!is_as_planned(slicing)) {
        td_fatal("%s: the region's loop has %" PRIu64 " iterations, not the %" PRIu64
                 " that it was split for; does another thread change its bounds?",
                 td_source_of(task->location).text, slicing->extent.iterations, shard->iterations);
    }
    slicing->cut = (td_cut_t){shard->grain, shard->count};
    slicing->grains_before = shard->first;
    slicing->grains_after = shard->grains - shard->first - shard->count;
    slicing->partials.count = shard->count > 0 ? shard->count : shard->grains;
    slicing->partials.memory = task->partials;
    if (shard->count == 0) {
        run_team((td_slice_t){slicing, ADDS_UP, 0, 0, false});
        task->slices = 1;
        return;
    }
    fit_plan(&slicing->league.plan, slicing->partials.loop, slicing->cut);
    run_slices(ident, slicing);
    task->helped = slicing->helped;
    task->slices = slicing->slices + task->helped;
}

bool td_slices_run(const llvm_ident_t *ident, td_task_t *task, td_teams_plan_t plan,
                   const td_outlined_t *teams)
{
    bool is_shared = false;
    task->whole = td_verdict_of(task, plan.most_teams);
    task->whole = task->whole == TD_SLICEABLE ? judge(task, plan, &is_shared) : task->whole;
    task->whole = td_task_is_shard(task) ? task->kernel->loop.verdict : task->whole;
    if (task->whole != TD_SLICEABLE) {
        return false;
    }
    const td_loop_t *loop = &task->kernel->loop;
    td_slicing_t slicing = {.task = task,
                            .teams = teams,
                            .view = td_view,
                            .league = {.plan = plan},
                            .extent = {.chunk = 1, .most_teams = plan.most_teams},
                            .partials = {.loop = loop}};
    measure(&slicing, is_shared);
    if (td_task_is_shard(task)) {
        run_shard(ident, task, &slicing);
        td_view = slicing.view;
        return true;
    }
    slicing.cut = td_cut(loop, slicing.extent);
    fit_plan(&slicing.league.plan, loop, slicing.cut);
    task->whole = slicing.extent.reduced_bytes > TD_LARGEST_REDUCTION ? TD_WHOLE_LARGE_REDUCTION
                  : slicing.counts_teams                              ? TD_WHOLE_OTHER_EFFECTS
                  : slicing.cut.count <= 1                            ? TD_WHOLE_SHORT
                                                                      : TD_SLICEABLE;
    bool runs_here = task->whole == TD_WHOLE_SHORT && slicing.league.plan.threads == 1;
    if (task->whole == TD_SLICEABLE) {
        (reduces(&slicing) ? run_reduction : run_slices)(ident, &slicing);
        task->helped = slicing.helped;
        task->slices = slicing.slices + task->helped;
    } else if (runs_here) {
        enter(&slicing);
        run_team((td_slice_t){&slicing, RUNS_ALL, 0, slicing.cut.count, false});
    }
    td_view = slicing.view;
    return runs_here || task->whole == TD_SLICEABLE;
}
