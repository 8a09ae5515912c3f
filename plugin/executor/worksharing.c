/* Shares out loops and combines reductions for the teams of league.h and slices.h,
 * which libomp does not know of. Any thread. */
#include "executor/league.h"

#include "executor/answers.h"
#include "executor/slices.h"
#include "support/redirect.h"

static td_share_t share_evenly(uint64_t iterations, uint64_t team, uint64_t teams)
{
    uint64_t each = iterations / teams, rest = iterations % teams;
    td_share_t share = {.first = team * each + (team < rest ? team : rest),
                        .count = each + (team < rest),
                        .stride = iterations};
    share.has_last = share.count > 0 && share.first + share.count == iterations;
    return share;
}

static td_share_t share_in_chunks(uint64_t iterations, uint64_t team, uint64_t teams,
                                  uint64_t chunk)
{
    chunk = chunk < iterations ? chunk : iterations;
    uint64_t chunks = (iterations - 1) / chunk + 1;
    return (td_share_t){.first = team < chunks ? team * chunk : iterations,
                        .count = team < chunks ? chunk : 0,
                        .stride = chunk * (teams < chunks ? teams : chunks),
                        .has_last = team == (chunks - 1) % teams};
}

static td_share_t share_of_thread(int32_t schedule, uint64_t iterations, int64_t chunk)
{
    /* In `distribute parallel for`, clang then steps by the stride and ignores the upper bound. */
    int32_t kind = schedule & LLVM_SCHEDULE_KIND;
    if (chunk == 1 && (kind == LLVM_STATIC_CHUNKS || kind == LLVM_STATIC_SIMD_CHUNKS)) {
        return share_in_chunks(iterations, 0, 1, 1);
    }
    if (schedule != LLVM_DISTRIBUTE && schedule != LLVM_DISTRIBUTE_CHUNKS) {
        return share_evenly(iterations, 0, 1);
    }
    if (td_view.slice != NULL) {
        return td_slice_begin_loop(iterations,
                                   schedule == LLVM_DISTRIBUTE || chunk < 1 ? 1 : chunk);
    }
    int team = td_view.league != NULL ? td_view.team : omp_get_team_num();
    int teams = td_view.league != NULL ? td_view.teams : omp_get_num_teams();
    return schedule == LLVM_DISTRIBUTE
               ? share_evenly(iterations, team, teams)
               : share_in_chunks(iterations, team, teams, chunk > 0 ? chunk : 1);
}

/* Debian's libomp formats a debugging message for each loop, which is a third of a short kernel's
 * time. So a team of one thread does without it. */
static bool is_left_to_libomp(void)
{
    return td_view.league == NULL && omp_get_num_threads() > 1;
}

/* Clang's loops count upwards in steps of one. Other loops than `distribute` are those of one
 * thread. */
#define DEFINE_STATIC_INIT(suffix, type, signed_type)                                              \
    static void static_init_##suffix(const llvm_ident_t *ident, int32_t thread, int32_t schedule,  \
                                     int32_t *is_last, type lower[1], type upper[1],               \
                                     signed_type stride[1], signed_type step, signed_type chunk)   \
    {                                                                                              \
        if (is_left_to_libomp()) {                                                                 \
            __kmpc_for_static_init_##suffix(ident, thread, schedule, is_last, lower, upper,        \
                                            stride, step, chunk);                                  \
        } else if (*lower <= *upper) {                                                             \
            td_share_t share = share_of_thread(schedule, (uint64_t)(*upper - *lower) + 1, chunk);  \
            *lower += (type)share.first;                                                           \
            *upper = (type)(*lower + share.count - 1);                                             \
            *stride = (signed_type)share.stride;                                                   \
            *is_last = share.has_last;                                                             \
        }                                                                                          \
    }

DEFINE_STATIC_INIT(4, int32_t, int32_t)
DEFINE_STATIC_INIT(4u, uint32_t, int32_t)
DEFINE_STATIC_INIT(8, int64_t, int64_t)
DEFINE_STATIC_INIT(8u, uint64_t, int64_t)

static void static_fini(const llvm_ident_t *ident, int32_t thread)
{
    if (is_left_to_libomp()) {
        __kmpc_for_static_fini(ident, thread);
    } else if (td_view.slice != NULL && (ident->flags & LLVM_IDENT_DISTRIBUTE) != 0) {
        td_slice_end_loop();
    }
}

/* libomp would have the teams meet in a barrier. Here each adds its own values, under a lock. */
#define DEFINE_REDUCTION(begin, end)                                                               \
    static int32_t begin(const llvm_ident_t *ident, int32_t thread, int32_t count, size_t size,    \
                         void **values, llvm_combine_t *combine, void *lock)                       \
    {                                                                                              \
        if (td_view.league == NULL) {                                                              \
            return __kmpc_##begin(ident, thread, count, size, values, combine, lock);              \
        }                                                                                          \
        if (td_view.slice != NULL) {                                                               \
            return td_slice_reduce(ident, values, combine);                                        \
        }                                                                                          \
        pthread_mutex_lock(&td_view.league->reduction);                                            \
        return LLVM_REDUCE_PLAINLY;                                                                \
    }                                                                                              \
                                                                                                   \
    static void end(const llvm_ident_t *ident, int32_t thread, void *lock)                         \
    {                                                                                              \
        if (td_view.league == NULL) {                                                              \
            __kmpc_##end(ident, thread, lock);                                                     \
        } else if (td_view.slice == NULL) {                                                        \
            pthread_mutex_unlock(&td_view.league->reduction);                                      \
        }                                                                                          \
    }

DEFINE_REDUCTION(reduce, end_reduce)
DEFINE_REDUCTION(reduce_nowait, end_reduce_nowait)

/* libomp would keep the clause of a region that is never forked for the thread's next. */
#define DEFINE_CLAUSE(push)                                                                        \
    static void push(const llvm_ident_t *ident, int32_t thread, int32_t value)                     \
    {                                                                                              \
        if (!td_league_skips_forks()) {                                                            \
            __kmpc_##push(ident, thread, value);                                                   \
        }                                                                                          \
    }

DEFINE_CLAUSE(push_num_threads)
DEFINE_CLAUSE(push_proc_bind)

static void push_strictly(const llvm_ident_t *ident, int32_t thread, int32_t threads, int severity,
                          const char *message)
{
    if (!td_league_skips_forks()) {
        __kmpc_push_num_threads_strict(ident, thread, threads, severity, message);
    }
}

void *td_worksharing_stand_in(const char *name)
{
    static const td_stand_in_t calls[] = {
        TD_STAND_IN("__kmpc_for_static_init_4", static_init_4),
        TD_STAND_IN("__kmpc_for_static_init_4u", static_init_4u),
        TD_STAND_IN("__kmpc_for_static_init_8", static_init_8),
        TD_STAND_IN("__kmpc_for_static_init_8u", static_init_8u),
        TD_STAND_IN("__kmpc_for_static_fini", static_fini),
        TD_STAND_IN("__kmpc_reduce", reduce),
        TD_STAND_IN("__kmpc_end_reduce", end_reduce),
        TD_STAND_IN("__kmpc_reduce_nowait", reduce_nowait),
        TD_STAND_IN("__kmpc_end_reduce_nowait", end_reduce_nowait),
        TD_STAND_IN("__kmpc_push_num_threads", push_num_threads),
        TD_STAND_IN("__kmpc_push_num_threads_strict", push_strictly),
        TD_STAND_IN("__kmpc_push_proc_bind", push_proc_bind),
        {0},
    };
    return td_redirect_by_table(name, calls);
}
