#include "executor/league.h"

#include "executor/answers.h"
#include "executor/calls.h"
#include "support/sanitizer.h"
#include "llvm/stock.h"

/* Neighbours write neighbouring data, so they run together. But often only the first teams have
 * work, so a part is not all in one piece. */
enum { PIECES_IN_PART = 16 };

void td_league_enter(td_league_t *league)
{
    const td_teams_plan_t *plan = &league->plan;
    td_view.league = league;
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
    return league != NULL && league->plan.threads == 1 &&
           (td_view.slice != NULL || td_view.teams > league->plan.real_teams) &&
           !td_view.module->needs_forks;
}

void td_league_run_part(td_league_t *league, void (*run_team)(void *context), void *context)
{
    const td_teams_plan_t *plan = &league->plan;
    int64_t part = plan->has_league ? omp_get_team_num() : 0;
    int64_t parts = plan->has_league ? omp_get_num_teams() : 1;
    int64_t teams = plan->teams > 0 ? plan->teams : parts;
    int64_t piece = teams / (parts * PIECES_IN_PART) + 1;
    td_league_enter(league);
    td_view.teams = (int32_t)teams;
    for (int64_t first = part * piece; first < teams; first += parts * piece) {
        for (int64_t team = first; team < first + piece && team < teams; team++) {
            td_view.team = (int32_t)team;
            run_team(context);
        }
    }
}

typedef struct {
    td_member_t *body;
    void *context;
    char begun, ended; /* Archer overlooks that a league's start and end order its threads */
} errand_t;

static void run_errand(const int32_t *thread, const int32_t *member, errand_t *errand)
{
    td_sanitizer_acquire(&errand->begun);
    errand->body(thread, member, errand->context);
    td_sanitizer_release(&errand->ended);
}

void td_league_fork(const llvm_ident_t *ident, td_member_t *body, void *context)
{
    errand_t errand = {.body = body, .context = context};
    td_sanitizer_release(&errand.begun);
    __kmpc_fork_teams(ident, 1, (td_outlined_body_t *)(td_function_t *)run_errand, &errand);
    td_sanitizer_acquire(&errand.ended);
}
