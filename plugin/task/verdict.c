#include "task/verdict.h"

/* Long enough to hide a claim, and short enough for a core to join or leave in good time. */
#define SLICE_TIME (50 * TD_MICROSECOND)

/* A slice takes so many times what its team spends outside the loop. */
enum { SETUP_FACTOR = 32 };

/* Several threads spend a few microseconds on looking at each other's ranges. */
enum { SLICES_IN_TEAMS = 8 };

/* Fewer would leave threads idle that wider teams would use, and may be meant to run together. */
enum { FEWEST_TEAMS = 64 };

td_whole_t td_verdict_of(const td_task_t *task, int32_t teams)
{
    const td_kernel_t *kernel = task->kernel;
    if (kernel->loop.verdict != TD_SLICEABLE) {
        return kernel->loop.verdict;
    }
    if ((kernel->questions & ~TD_ASKS_DEVICE) != 0) {
        return TD_WHOLE_ASKS;
    }
    if (teams > 0 && teams < FEWEST_TEAMS) {
        return TD_WHOLE_FEW_TEAMS;
    }
    /* A statement beside the loop could combine each team's part in any way. */
    return teams > 0 && kernel->loop.slot_count > 0 && task->launch.answers.shows_teams
               ? TD_WHOLE_OTHER_EFFECTS
               : TD_SLICEABLE;
}

static double trips_of(const td_task_t *task)
{
    return task->launch.trip_count > 0 ? (double)task->launch.trip_count : 1;
}

td_time_t td_verdict_time(const td_task_t *task)
{
    double pace = atomic_load_explicit(&task->kernel->pace, memory_order_relaxed);
    double time = pace * trips_of(task), longest = (double)(INT64_MAX / 2);
    return pace > 0 ? 1 + (td_time_t)(time < longest ? time : longest) : 0;
}

/* It falls slowly, since a long run that is taken for short loses more than the reverse. */
void td_verdict_learn(const td_task_t *task, td_time_t time)
{
    if (td_task_is_shard(task) && task->launch.shard.count == 0) {
        return;
    }
    td_time_t mean = atomic_load_explicit(&task->kernel->mean_time, memory_order_relaxed);
    mean = mean > 0 ? mean + (time - mean) / 64 : time;
    atomic_store_explicit(&task->kernel->mean_time, mean, memory_order_relaxed);
    double pace = (double)(time > 0 ? time : 1) / trips_of(task);
    double faded = 0.75 * atomic_load_explicit(&task->kernel->pace, memory_order_relaxed);
    atomic_store_explicit(&task->kernel->pace, pace > faded ? pace : faded, memory_order_relaxed);
    /* Only a launch in slices measures it, so in the end one is tried again. */
    td_time_t setup = atomic_load_explicit(&task->kernel->setup_time, memory_order_relaxed);
    atomic_store_explicit(&task->kernel->setup_time, setup - setup / 64, memory_order_relaxed);
}

td_time_t td_verdict_slice_time(const td_task_t *task)
{
    td_time_t for_setup =
        SETUP_FACTOR * atomic_load_explicit(&task->kernel->setup_time, memory_order_relaxed);
    return for_setup > SLICE_TIME ? for_setup : SLICE_TIME;
}

bool td_verdict_is_short(const td_task_t *task, int threads)
{
    td_time_t time = td_verdict_time(task);
    return time > 0 && time < (threads > 1 ? SLICES_IN_TEAMS : 1) * td_verdict_slice_time(task);
}
