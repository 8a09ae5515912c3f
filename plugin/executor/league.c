#include "executor/league.h"

#include "executor/answers.h"
#include "executor/stock_calls.h"
#include "llvm/stock.h"

#include <string.h>

/* Neighbours write neighbouring data, so they run together. But often only the first teams have
 * work, so a part is not all in one piece. */
enum { PIECES_IN_PART = 16 };

static void limit_threads(const td_teams_plan_t *plan)
{
    __kmpc_set_thread_limit(&td_no_source, __kmpc_global_thread_num(&td_no_source), plan->threads);
    td_view.thread_limit = plan->thread_limit;
    /* Only in a league would libomp count nested threads against that limit. */
    int levels = omp_get_active_level() + 1;
    if ((td_view.answers.questions & TD_ASKS_THREADS) != 0 &&
        omp_get_max_active_levels() > levels) {
        omp_set_max_active_levels(levels);
    }
}

bool td_league_skips_forks(void)
{
    const td_league_t *league = td_view.league;
    return league != NULL && league->plan.threads == 1 && td_view.teams > league->plan.real_teams &&
           !td_view.module->needs_forks;
}

static void do_nothing(int32_t *thread, int32_t *member)
{
    (void)thread;
    (void)member;
}

void td_league_run_part(td_league_t *league, void (*run_team)(void *context), void *context)
{
    const td_teams_plan_t *plan = &league->plan;
    int64_t part = plan->has_league ? omp_get_team_num() : 0;
    int64_t parts = plan->has_league ? omp_get_num_teams() : 1;
    int64_t teams = plan->teams > 0 ? plan->teams : parts;
    int64_t piece = teams / (parts * PIECES_IN_PART) + 1;
    limit_threads(plan);
    td_view.league = league;
    td_view.teams = (int32_t)teams;
    for (int64_t first = part * piece; first < teams; first += parts * piece) {
        for (int64_t team = first; team < first + piece && team < teams; team++) {
            td_view.team = (int32_t)team;
            run_team(context);
        }
    }
    if (td_league_skips_forks()) {
        __kmpc_fork_call(&td_no_source, 0, do_nothing); /* uses up the clauses of those regions */
    }
}

/* A team's first iterations, counted from 0, and the distance to its next. */
typedef struct {
    uint64_t first, count, stride;
    bool has_last;
} share_t;

static share_t share_evenly(uint64_t iterations, uint64_t team, uint64_t teams)
{
    uint64_t each = iterations / teams, rest = iterations % teams;
    share_t share = {.first = team * each + (team < rest ? team : rest),
                     .count = each + (team < rest),
                     .stride = iterations};
    share.has_last = share.count > 0 && share.first + share.count == iterations;
    return share;
}

static share_t share_in_chunks(uint64_t iterations, uint64_t team, uint64_t teams, uint64_t chunk)
{
    chunk = chunk < iterations ? chunk : iterations;
    uint64_t chunks = (iterations - 1) / chunk + 1;
    return (share_t){.first = team < chunks ? team * chunk : iterations,
                     .count = team < chunks ? chunk : 0,
                     .stride = chunk * (teams < chunks ? teams : chunks),
                     .has_last = team == (chunks - 1) % teams};
}

static share_t share_of_thread(int32_t schedule, uint64_t iterations, int64_t chunk)
{
    if (schedule != LLVM_DISTRIBUTE && schedule != LLVM_DISTRIBUTE_CHUNKS) {
        return share_evenly(iterations, 0, 1);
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
            share_t share = share_of_thread(schedule, (uint64_t)(*upper - *lower) + 1, chunk);     \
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
    }
}

/* libomp would have the teams meet in a barrier. Here each adds its own values, under a lock. */
#define DEFINE_REDUCTION(begin, end)                                                               \
    static int32_t begin(const llvm_ident_t *ident, int32_t thread, int32_t count, size_t size,    \
                         void *values, void *combine, void *lock)                                  \
    {                                                                                              \
        if (td_view.league == NULL) {                                                              \
            return __kmpc_##begin(ident, thread, count, size, values, combine, lock);              \
        }                                                                                          \
        pthread_mutex_lock(&td_view.league->reduction);                                            \
        return LLVM_REDUCE_PLAINLY;                                                                \
    }                                                                                              \
                                                                                                   \
    static void end(const llvm_ident_t *ident, int32_t thread, void *lock)                         \
    {                                                                                              \
        if (td_view.league == NULL) {                                                              \
            __kmpc_##end(ident, thread, lock);                                                     \
        } else {                                                                                   \
            pthread_mutex_unlock(&td_view.league->reduction);                                      \
        }                                                                                          \
    }

DEFINE_REDUCTION(reduce, end_reduce)
DEFINE_REDUCTION(reduce_nowait, end_reduce_nowait)

void *td_league_stand_in(const char *name)
{
    typedef void function_t(void);
    static const struct {
        const char *name;
        function_t *function;
    } calls[] = {
        {"__kmpc_for_static_init_4", (function_t *)static_init_4},
        {"__kmpc_for_static_init_4u", (function_t *)static_init_4u},
        {"__kmpc_for_static_init_8", (function_t *)static_init_8},
        {"__kmpc_for_static_init_8u", (function_t *)static_init_8u},
        {"__kmpc_for_static_fini", (function_t *)static_fini},
        {"__kmpc_reduce", (function_t *)reduce},
        {"__kmpc_end_reduce", (function_t *)end_reduce},
        {"__kmpc_reduce_nowait", (function_t *)reduce_nowait},
        {"__kmpc_end_reduce_nowait", (function_t *)end_reduce_nowait},
    };
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        if (strcmp(name, calls[i].name) == 0) {
            return (void *)(uintptr_t)calls[i].function;
        }
    }
    return NULL;
}
