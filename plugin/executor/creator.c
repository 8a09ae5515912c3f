#include "executor/creator.h"

#include "executor/executor.h"
#include "executor/teams.h"
#include "libomp/libomp.h"
#include "scheduler/contest.h"
#include "support/linkage.h"
#include "support/settings.h"
#include "task/counters.h"
#include "llvm/stock.h"

#include <unistd.h>

/* For this many regions, a team that has had two under way at once is expected to again. */
enum { MEMORY_OF_OVERLAP = 64 };

/* Serial regions that hide the thread's team: one from `for`, and another from `distribute`. */
enum { HIDING_LEVELS = 2 };

static atomic_int regions_in_teams, since_overlap = MEMORY_OF_OVERLAP;
static _Thread_local bool is_counted;

/* Threads that all create regions fill the CPU best with one thread a region, as on LLVM's. */
static bool has_rivals(void)
{
    is_counted = true;
    bool overlaps = regions_in_teams++ > 0;
    int since = atomic_load_explicit(&since_overlap, memory_order_relaxed);
    int now = overlaps ? 0 : since + (since < MEMORY_OF_OVERLAP);
    if (now != since) {
        atomic_store_explicit(&since_overlap, now, memory_order_relaxed);
    }
    return now < MEMORY_OF_OVERLAP;
}

static bool has_thread_locals(void)
{
    static const td_module_t *_Atomic newest;
    static atomic_bool answer;
    const td_module_t *module = td_modules();
    if (newest != module) {
        answer = td_linkage_caller_has_thread_locals("__kmpc_fork_call");
        newest = module;
    }
    return answer;
}

/* libomp gives the threads that a smaller team leaves over to whoever asks next, which may be an
 * executor. Their threadprivate values would go with them. */
static bool would_lose_threads(const td_launch_t *launch, int teams)
{
    int own = omp_get_max_threads();
    uint64_t league = teams != 0 ? (uint64_t)teams : launch->trip_count;
    return (own > td_executors_cpu_threads() || (league > 1 && league < (uint64_t)own)) &&
           has_thread_locals();
}

/* Of one team, only the threads show that libomp has set aside for it. */
static bool is_in_league(void)
{
    return omp_get_num_teams() > 1 || (omp_get_level() == 0 && omp_get_num_threads() > 1);
}

bool td_creator_begin(td_task_t *task)
{
    const td_module_t *module = task->kernel->module;
    /* These settings place the CPU's executor, and libomp cannot nest `teams`. */
    if (td_config.management_count > 0 || td_config.executor_cpus != TD_AUTO ||
        td_executor_is_current_thread() || is_in_league()) {
        return false;
    }
    /* libomp crashes on such tasks inside a host's `teams`, and after their thread has ended. */
    if (module->creates_tasks) {
        return false;
    }
    int teams = task->launch.teams != 0 ? task->launch.teams : omp_get_max_teams();
    if (omp_get_level() == 0) {
        return !would_lose_threads(&task->launch, teams);
    }
    if (module->asks_for_level || teams > 1) {
        return false;
    }
    task->is_narrow = omp_get_num_threads() > 1 && has_rivals();
    /* libomp would assemble a nested team anew each time, while an executor keeps its own. */
    return task->is_narrow ||
           td_contest_width(&task->launch, task->kernel->forking, omp_get_max_teams(),
                            td_executors_cpu_threads()) == 1;
}

void td_creator_end(void)
{
    if (is_counted) {
        is_counted = false;
        regions_in_teams--;
    }
}

/* The region could cost a larger team its threads, and them their threadprivate values. */
void td_creator_rest_threads(void)
{
    if (td_counters.created > 0 && gettid() == getpid() && !is_in_league() &&
        !has_thread_locals()) {
        td_teams_rest();
    }
}

td_creator_scope_t td_creator_enter_kernel(void)
{
    int32_t thread = __kmpc_global_thread_num(&td_no_source);
    td_creator_scope_t scope = {.is_in_team = omp_get_level() > 0};
    for (int level = 0; scope.is_in_team && level < HIDING_LEVELS; level++) {
        __kmpc_serialized_parallel(&td_no_source, thread);
    }
    scope.task = td_libomp_begin_task(thread);
    if (scope.is_in_team) {
        omp_set_max_active_levels(omp_get_active_level() + 1);
    }
    return scope;
}

void td_creator_leave_kernel(td_creator_scope_t scope)
{
    int32_t thread = __kmpc_global_thread_num(&td_no_source);
    td_libomp_end_task(thread, scope.task);
    for (int level = 0; scope.is_in_team && level < HIDING_LEVELS; level++) {
        td_stock.__kmpc_end_serialized_parallel(&td_no_source, thread);
    }
    if (scope.is_in_team) {
        td_libomp_after_serial_team(thread);
    }
}
