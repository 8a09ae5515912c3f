#include "executor/forks.h"

#include "executor/answers.h"
#include "executor/calls.h"
#include "executor/ending.h"
#include "executor/league.h"
#include "executor/numbering.h"
#include "executor/slices.h"
#include "scheduler/scheduler.h"
#include "support/log.h"
#include "support/redirect.h"
#include "llvm/stock.h"

#include <stdarg.h>
#include <string.h>

typedef void fork_t(const llvm_ident_t *ident, int32_t count, td_outlined_body_t *body, ...);

/* An array of a fork's variables has this many spare entries before them, and TD_FEW behind. */
enum { FIXED = 3 };

/* A region whose threads need the kernel's view. */
typedef struct {
    td_view_t view;
    td_outlined_t outlined;
    td_league_t *league; /* NULL for a parallel region */
} region_t;

static _Thread_local td_task_t *watched;

void td_forks_watch_task(td_task_t *task)
{
    watched = task;
}

static void **read_variables(void **room, int32_t count, va_list list)
{
    void **shared = room + FIXED;
    memset((void *)shared, 0, TD_FEW * sizeof *shared);
    for (int32_t i = 0; i < count; i++) {
        shared[i] = va_arg(list, void *);
    }
    return shared;
}

static void pass_on(fork_t *stock, const llvm_ident_t *ident, int32_t count,
                    td_outlined_body_t *body, void **shared)
{
    if (count <= TD_FEW) {
        stock(ident, count, body, TD_FEW_ARGUMENTS(shared));
        return;
    }
    void **all = shared - FIXED;
    all[0] = (void *)ident;
    all[1] = (void *)(intptr_t)count;
    all[2] = (void *)(uintptr_t)body;
    if (!td_call_by_libffi((td_function_t *)stock, FIXED, FIXED + count, all)) {
        td_fatal("libffi cannot start a parallel region with %d variables", count);
    }
}

static void run_team(void *outlined)
{
    td_call_outlined(outlined, __kmpc_global_thread_num(&td_no_source), 0);
}

static void run_member(const int32_t *thread, const int32_t *member, void *context)
{
    region_t *region = context;
    td_view = region->view;
    if (region->league != NULL) {
        td_league_run_part(region->league, run_team, &region->outlined);
    } else {
        td_call_outlined(&region->outlined, *thread, *member);
    }
    /* Tasks may still run in the barrier that follows. */
    if (region->league != NULL || !region->view.module->creates_tasks) {
        td_view = (td_view_t){0};
    }
}

static void run_region(const llvm_ident_t *ident, region_t *region)
{
    td_view_t own = td_view;
    region->view = own;
    region->view.league = NULL;
    region->view.slice = NULL;
    if (region->league == NULL) {
        __kmpc_fork_call(ident, 1, (td_outlined_body_t *)(td_function_t *)run_member, region);
    } else if (region->league->plan.has_league) {
        td_league_fork(ident, run_member, region);
    } else {
        run_member(&(int32_t){__kmpc_global_thread_num(ident)}, &(int32_t){0}, region);
    }
    td_view = own;
}

/* `distribute parallel for` passes the bounds of the team's part first. With one iteration in it,
 * more threads would have nothing to do. */
static bool is_for_one_iteration(int32_t count, void *const *shared)
{
    return td_teams_have_one_iteration_each() && count >= 2 && shared[0] == NULL &&
           shared[1] == NULL;
}

static void fork_team(const llvm_ident_t *ident, int32_t count, td_outlined_body_t *body, ...)
{
    void *room[FIXED + TD_FEW + count];
    va_list list;
    va_start(list, body);
    void **shared = read_variables(room, count, list);
    va_end(list);
    if (watched != NULL && !is_for_one_iteration(count, shared)) {
        td_task_t *task = watched;
        watched = NULL;
        task->kernel->forking = TD_FORKS;
        if (!td_teams_are_fixed()) {
            td_scheduler_widen(task);
        }
    }
    if (td_view.answers.questions == 0 && td_view.league == NULL) {
        pass_on(__kmpc_fork_call, ident, count, body, shared);
    } else if (td_league_skips_forks()) {
        run_team(&(td_outlined_t){body, count, shared});
    } else {
        run_region(ident, &(region_t){.outlined = {body, count, shared}});
    }
}

static void fork_league(const llvm_ident_t *ident, int32_t count, td_outlined_body_t *body, ...)
{
    void *room[FIXED + TD_FEW + count];
    va_list list;
    va_start(list, body);
    void **shared = read_variables(room, count, list);
    va_end(list);
    td_outlined_t teams = {body, count, shared};
    td_league_t league = {td_teams_begin(), PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
    if (td_view.task != NULL && td_slices_run(ident, td_view.task, league.plan, &teams)) {
        return;
    }
    td_teams_fork(ident, &league.plan);
    if (league.plan.has_league && league.plan.teams == 0 && td_view.answers.questions == 0) {
        pass_on(__kmpc_fork_teams, ident, count, body, shared);
    } else {
        run_region(ident, &(region_t){.outlined = teams, .league = &league});
    }
}

static void *stand_in(const char *name, const void *context)
{
    (void)context;
    static const td_stand_in_t calls[] = {
        TD_STAND_IN("__kmpc_fork_call", fork_team),
        TD_STAND_IN("__kmpc_fork_teams", fork_league),
        TD_STAND_IN("__kmpc_push_num_teams", td_teams_push),
        TD_STAND_IN("__kmpc_push_num_teams_51", td_teams_push_range),
        {0},
    };
    void *function = td_redirect_by_table(name, calls);
    function = function != NULL ? function : td_worksharing_stand_in(name);
    return function != NULL ? function : td_answers_stand_in(name);
}

void td_forks_watch_image(const td_object_t *image)
{
    td_ending_watch_image(image);
    td_numbering_shown_count(); /* its first call needs the loader */
    td_redirect_imports(image, stand_in, NULL);
}
