#include "executor/teams.h"

#include "executor/topology.h"
#include "llvm/stock.h"

#include <fenv.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Thread_local struct {
    int threads; /* for its teams; 0 on the program's threads, outside kernels */
    int teams;   /* 0 until they are fixed */
    uint64_t trip_count;
    bool skips_league;
} kernel;

static _Thread_local struct {
    const td_layout_t *layout;
    int index;
    int threads; /* of the whole CPU */
    int bound;   /* the size of its team when that was last bound */
    bool is_narrowed;
} lane;

/* In all teams of a kernel. libomp has this limit anyway, but would warn about counts that were
 * meant for a GPU, or that were chosen here. */
static int32_t most_threads(void)
{
    static _Atomic int32_t known;
    if (known == 0) {
        bool is_set = getenv("KMP_TEAMS_THREAD_LIMIT") != NULL;
        known = is_set ? INT32_MAX : (int32_t)sysconf(_SC_NPROCESSORS_ONLN);
    }
    return known;
}

static void bind_member(int32_t *thread, int32_t *team_member)
{
    (void)thread;
    if (*team_member != 0) {
        td_topology_bind(&td_topology_layout()->team);
    }
}

void td_teams_meet_libomp(void)
{
    /* libomp's default lets a team spin for 200 ms after each kernel. */
    if (getenv("KMP_BLOCKTIME") == NULL && getenv("OMP_WAIT_POLICY") == NULL) {
        kmp_set_blocktime(1);
    }
    omp_get_max_threads();
}

static int threads_of(const td_layout_t *layout)
{
    const char *wish = getenv("OMP_NUM_THREADS");
    long threads = wish != NULL ? strtol(wish, NULL, 10) : 0;
    return threads > 0 && threads <= INT16_MAX ? (int)threads : layout->threads;
}

int td_teams_cpu_threads(void)
{
    return threads_of(td_topology_layout());
}

/* libomp resets the binding of each thread that it meets, so they bind from inside a team. */
static void bind_team(int width)
{
    if (lane.is_narrowed && width > 1 && width != lane.bound) {
        lane.bound = width;
        __kmpc_set_thread_limit(&td_no_source, __kmpc_global_thread_num(&td_no_source), INT32_MAX);
        omp_set_num_threads(width);
        __kmpc_fork_call(&td_no_source, 0, bind_member);
    }
}

static void place(const td_layout_t *layout, int index)
{
    lane.layout = layout;
    lane.index = index;
    lane.threads = threads_of(layout);
    lane.bound = 1;
    lane.is_narrowed = !CPU_EQUAL(&layout->cpu_executor, &layout->allowed) &&
                       lane.threads <= layout->threads && omp_get_proc_bind() == 0;
    if (lane.is_narrowed) {
        td_topology_bind(index == 0 ? &layout->cpu_executor : &layout->team);
    } else if (index > 0) {
        td_topology_bind(&layout->allowed); /* libomp may have given it another lane's place */
    }
    bind_team(index == 0 ? lane.threads : 1);
}

bool td_teams_are_fixed(void)
{
    return kernel.teams > 0;
}

bool td_teams_have_one_iteration_each(void)
{
    return kernel.trip_count > 0 && kernel.trip_count <= (uint64_t)kernel.teams;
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
    int32_t most = most_threads();
    kernel.teams = *teams_p = *teams_p < most ? *teams_p : most;
    int32_t threads = kernel.threads < most ? kernel.threads : most;
    int32_t fitting = threads > *teams_p ? threads / *teams_p : 1;
    *threads_p = limit > 0 && limit < fitting ? limit : fitting;
}

bool td_teams_skip_league(void)
{
    return kernel.skips_league;
}

void td_teams_push(const llvm_ident_t *ident, int32_t thread, int32_t teams, int32_t threads)
{
    td_teams_complete(&teams, &threads);
    if (kernel.skips_league) {
        __kmpc_set_thread_limit(ident, thread, threads);
    } else {
        td_stock.__kmpc_push_num_teams(ident, thread, teams, threads);
    }
}

static void prepare(const td_launch_t *launch, int width, int threads)
{
    int32_t self = __kmpc_global_thread_num(&td_no_source);
    kernel.threads = width;
    kernel.teams = 0;
    kernel.trip_count = launch->trip_count;
    if (omp_get_max_threads() != threads) {
        omp_set_num_threads(threads);
    }
    /* Clang applies the thread_limit of `target` to the encountering task, which is elsewhere. */
    __kmpc_set_thread_limit(&td_no_source, self,
                            launch->thread_limit > 0 ? (int32_t)launch->thread_limit : INT32_MAX);
    /* A `teams` construct without clauses says nothing to libomp, and would get one team. */
    if (launch->teams == 0) {
        td_teams_push(&td_no_source, self, 0, 0);
    }
}

/* libomp passes it on to the team. */
static void set_float_mode(const td_launch_t *launch)
{
    femode_t mode;
    memcpy(&mode, &launch->float_mode, sizeof mode);
    fesetmode(&mode);
}

void td_teams_prepare(const td_launch_t *launch, int threads)
{
    set_float_mode(launch);
    prepare(launch, threads, threads);
}

/* Outside `teams`, a kernel sees all of the CPU's threads, and waits for them if it forks. */
void td_teams_enter_cpu(const td_launch_t *launch, int index, int width)
{
    const td_layout_t *layout = td_topology_layout();
    if (layout != lane.layout) {
        place(layout, index);
    }
    bind_team(width);
    set_float_mode(launch);
    prepare(launch, width, lane.threads);
}

void td_teams_enter_creator(const td_launch_t *launch, int width, int threads, bool is_in_team)
{
    kernel.skips_league = is_in_team;
    prepare(launch, width, threads);
}

void td_teams_leave_creator(const td_launch_t *launch)
{
    kernel.threads = kernel.teams = 0;
    kernel.skips_league = false;
    set_float_mode(launch);
}

/* Returns a full team to libomp's pool, or each lane would come to keep one. */
void td_teams_leave_cpu(int width)
{
    if (lane.index > 0 && width >= lane.threads) {
        omp_set_num_threads(1);
        lane.bound = 1;
    }
}
