#include "executor/teams.h"

#include "executor/topology.h"
#include "llvm/stock.h"

#include <fenv.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Thread_local struct {
    int threads; /* 0 on threads that are not executors */
    uint64_t trip_count;
} kernel;

static void bind_member(int32_t *thread, int32_t *team_member)
{
    (void)thread;
    const td_layout_t *layout = td_topology_layout();
    td_topology_bind(*team_member == 0 ? &layout->cpu_executor : &layout->team);
}

void td_teams_meet_libomp(void)
{
    /* libomp's default lets a team spin for 200 ms after each kernel. */
    if (getenv("KMP_BLOCKTIME") == NULL && getenv("OMP_WAIT_POLICY") == NULL) {
        kmp_set_blocktime(1);
    }
    omp_get_max_threads();
}

int td_teams_place(void)
{
    static const td_layout_t *placed;
    static int threads;
    const td_layout_t *layout = td_topology_layout();
    if (layout == placed) {
        return threads;
    }
    if (placed == NULL) {
        td_teams_meet_libomp();
        threads = omp_get_max_threads();
    }
    placed = layout;
    threads = getenv("OMP_NUM_THREADS") != NULL ? threads : layout->threads;
    omp_set_num_threads(threads);
    /* libomp resets the binding of each thread that it meets, so they bind from inside a team. */
    bool is_narrowed = !CPU_EQUAL(&layout->cpu_executor, &layout->allowed);
    if (is_narrowed && threads <= layout->threads && omp_get_proc_bind() == 0) {
        __kmpc_fork_call(&td_no_source, 0, bind_member);
    }
    return threads;
}

/* A team for each thread spreads a bare `distribute` as well as `distribute parallel for`. With
 * fewer iterations than threads, the teams are wider, for an inner `parallel for`. */
static int32_t choose_teams(void)
{
    if (omp_get_max_teams() > 0) {
        return omp_get_max_teams();
    }
    int32_t teams = kernel.threads;
    if (kernel.trip_count > 0 && kernel.trip_count < (uint64_t)teams) {
        teams = (int32_t)kernel.trip_count;
    }
    return teams;
}

void td_teams_complete(int32_t *teams_p, int32_t *threads_p)
{
    if (kernel.threads == 0) {
        return;
    }
    int32_t limit = *threads_p > 0 ? *threads_p : omp_get_teams_thread_limit();
    *teams_p = *teams_p > 0 ? *teams_p : choose_teams();
    /* libomp has this limit anyway, but would warn about counts that were meant for a GPU. */
    if (*teams_p > kernel.threads && getenv("KMP_TEAMS_THREAD_LIMIT") == NULL) {
        int32_t cpus = (int32_t)sysconf(_SC_NPROCESSORS_ONLN);
        *teams_p = *teams_p < cpus ? *teams_p : cpus;
    }
    int32_t fitting = kernel.threads > *teams_p ? kernel.threads / *teams_p : 1;
    *threads_p = limit > 0 && limit < fitting ? limit : fitting;
}

void td_teams_prepare(const td_launch_t *launch, int threads)
{
    int32_t self = __kmpc_global_thread_num(&td_no_source);
    femode_t mode;
    memcpy(&mode, &launch->float_mode, sizeof mode);
    fesetmode(&mode); /* libomp passes it on to the team */
    kernel.threads = threads;
    kernel.trip_count = launch->trip_count;
    omp_set_num_threads(threads);
    /* Clang applies the thread_limit of `target` to the encountering task, which is elsewhere. */
    __kmpc_set_thread_limit(&td_no_source, self,
                            launch->thread_limit > 0 ? (int32_t)launch->thread_limit : INT32_MAX);
    /* A `teams` construct without clauses says nothing to libomp, and would get one team. */
    if (launch->teams == 0) {
        int32_t teams = 0, threads_each = 0;
        td_teams_complete(&teams, &threads_each);
        td_stock.__kmpc_push_num_teams(&td_no_source, self, teams, threads_each);
    }
}
