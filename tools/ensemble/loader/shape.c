#include "shape.h"

#include <sys/param.h>

/* A limit up to this is meant for a CPU, even a smaller one. A larger one may be meant for a GPU.
 */
enum { FEW_THREADS = 8 };

/* Defaults for a GPU. They have not been tuned on one. */
enum { GPU_THREADS = 256, TEAMS_PER_MULTIPROCESSOR = 2, SERIAL_TEAMS_PER_MULTIPROCESSOR = 8 };
enum { SERIAL_SLOWDOWN_ON_GPU = 32 };

/* A batch has up to this many instances for each team, so that uneven ones even out. */
enum { MOST_TURNS = 4 };

/* Short instances are submitted so far ahead, and up to so many for each that runs. */
#define SECONDS_AHEAD 0.02
enum { MOST_AHEAD = 256 };

static td_pool_t plan_accelerators(const td_wish_t *wish)
{
    const td_options_t *options = wish->options;
    uint32_t count = 0, multiprocessors = 0;
    for (int rank = 0; rank < wish->rank_count && options->device != TD_ON_CPU; rank++) {
        count += wish->ranks[rank].accelerators;
        multiprocessors = MAX(multiprocessors, (uint32_t)wish->ranks[rank].multiprocessors);
    }
    if (count == 0) {
        return (td_pool_t){0};
    }
    bool is_emulated = multiprocessors == 0, is_parallel = wish->has_parallel_regions;
    uint32_t each = is_parallel ? TEAMS_PER_MULTIPROCESSOR : SERIAL_TEAMS_PER_MULTIPROCESSOR;
    uint32_t width = options->at_once > 0 ? options->at_once : MAX(1, each * multiprocessors);
    width = MIN(width, howmany(wish->pending, count));
    uint32_t limit = options->thread_limit > 0 ? options->thread_limit
                     : is_parallel             ? GPU_THREADS
                                               : 1;
    return (td_pool_t){.capacity = count * width,
                       .width = width,
                       .thread_limit = limit,
                       .threads = 1,
                       .guess = is_parallel || is_emulated ? 1 : SERIAL_SLOWDOWN_ON_GPU};
}

/* The same on all ranks, and for a run that is resumed. */
static uint32_t threads_on_cpus(const td_wish_t *wish, uint32_t limit)
{
    const td_options_t *options = wish->options;
    uint32_t cpus = UINT32_MAX;
    for (int rank = 0; rank < wish->rank_count; rank++) {
        cpus = MIN(cpus, (uint32_t)wish->ranks[rank].cpus);
    }
    if (wish->omp_num_threads > 0) {
        return MIN(wish->omp_num_threads, limit);
    }
    if (options->thread_limit > 0) {
        return limit <= FEW_THREADS ? limit : MIN(limit, cpus);
    }
    uint32_t sharers = howmany(wish->total, (uint32_t)wish->rank_count);
    sharers = options->at_once > 0 ? MIN(sharers, options->at_once) : sharers;
    return MIN(limit, MAX(1, cpus / sharers));
}

static td_pool_t plan_cpus(const td_wish_t *wish, bool has_accelerators, int *at_once)
{
    const td_options_t *options = wish->options;
    uint32_t limit = options->thread_limit > 0    ? options->thread_limit
                     : wish->omp_thread_limit > 0 ? wish->omp_thread_limit
                                                  : TD_MOST_THREADS;
    td_pool_t pool = {
        .width = 1, .thread_limit = limit, .threads = threads_on_cpus(wish, limit), .guess = 1};
    uint64_t all_cpus = 0;
    for (int rank = 0; rank < wish->rank_count; rank++) {
        all_cpus += wish->ranks[rank].cpus;
    }
    for (int rank = 0; rank < wish->rank_count; rank++) {
        uint64_t cpus = wish->ranks[rank].cpus;
        uint64_t count = MAX(1, cpus / (wish->has_parallel_regions ? pool.threads : 1));
        /* Beside a GPU, -n is likely to be far more than the CPU has memory for. */
        if (options->at_once > 0) {
            count = has_accelerators ? MIN(count, options->at_once) : options->at_once;
        }
        /* The first rank must not start what would have been the others' share. */
        count = MIN(count, howmany(wish->pending * cpus, all_cpus));
        at_once[rank] = (int)MIN(count, TD_MOST_ON_A_CPU);
        pool.is_crowded |= pool.threads > 1 && (uint64_t)at_once[rank] * pool.threads > cpus;
        pool.capacity += options->device != TD_ON_OFFLOAD ? at_once[rank] : 0;
    }
    return pool;
}

td_shape_t td_shape_plan(const td_wish_t *wish, int *at_once)
{
    td_pool_t accelerators = plan_accelerators(wish);
    return (td_shape_t){.pools = {[TD_CPUS] = plan_cpus(wish, accelerators.capacity > 0, at_once),
                                  [TD_ACCELERATORS] = accelerators}};
}

/* When the pool would be through with so many more instances. */
static double finish_of(const td_pool_t *pool, const td_pool_t *other, uint32_t more)
{
    double unit = other->seconds > 0 ? other->seconds / other->guess : 1;
    uint32_t turns = howmany(pool->instances + more, pool->capacity);
    return turns * (pool->seconds > 0 ? pool->seconds : unit * pool->guess);
}

/* The most batches under way. A queue lets the plugin balance, but delays the lines at its front.
 */
static uint32_t room_of(const td_pool_t *pool, const td_pool_t *other, bool with_queue)
{
    double turns = 1;
    if (with_queue) {
        turns = other->capacity > 0 || pool->width > 1 ? 2 : 4;
    }
    if (with_queue && pool->width == 1 && pool->seconds > 0) {
        turns += MIN(SECONDS_AHEAD / pool->seconds, MOST_AHEAD);
    }
    uint32_t batches_at_once = pool->capacity / pool->width;
    return (uint32_t)MIN(turns * batches_at_once, UINT32_MAX);
}

static uint32_t count_for(const td_shape_t *shape, td_kind_t kind, uint32_t left, bool with_queue)
{
    const td_pool_t *pool = &shape->pools[kind], *other = &shape->pools[1 - kind];
    if (pool->capacity == 0 || pool->batches >= room_of(pool, other, with_queue) ||
        (other->capacity > 0 && finish_of(pool, other, 1) > finish_of(other, pool, left))) {
        return 0;
    }
    uint32_t turns = 1;
    if (pool->width > 1 && pool->seconds > 0) {
        turns = MIN(MOST_TURNS, 1 + left / (MOST_TURNS * (pool->capacity + other->capacity)));
    }
    return MIN(left, turns * pool->width);
}

td_helping_t td_shape_next(const td_shape_t *shape, uint32_t left)
{
    td_kind_t first = shape->pools[TD_ACCELERATORS].guess > 1 ? TD_CPUS : TD_ACCELERATORS;
    for (int attempt = 0; attempt < 2 * TD_KINDS; attempt++) {
        td_kind_t kind = (first + attempt) % TD_KINDS;
        uint32_t count = count_for(shape, kind, left, attempt >= TD_KINDS);
        if (count > 0) {
            return (td_helping_t){kind, count};
        }
    }
    return (td_helping_t){0};
}
