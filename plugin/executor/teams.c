#include "executor/teams.h"

#include "executor/topology.h"
#include "llvm/stock.h"

#include <fenv.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Thread_local struct {
    int threads; /* for its teams; 0 on the program's threads, outside kernels */
    const td_launch_t *launch;
    td_teams_plan_t plan; /* zeros until the teams are fixed */
    /* Inside a host's team, libomp would take that team for the league, and have it join the
     * reductions. */
    bool is_in_team;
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
        const char *setting = getenv("KMP_TEAMS_THREAD_LIMIT");
        long most = setting != NULL ? strtol(setting, NULL, 10) : 0;
        known = (int32_t)(most > 0 && most <= INT16_MAX ? most : sysconf(_SC_NPROCESSORS_ONLN));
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

static bool has_wait_policy(void)
{
    return getenv("KMP_BLOCKTIME") != NULL || getenv("OMP_WAIT_POLICY") != NULL;
}

void td_teams_meet_libomp(void)
{
    /* libomp's default lets a team spin for 200 ms after each kernel. */
    if (!has_wait_policy()) {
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
    return kernel.plan.real_teams > 0;
}

bool td_teams_have_one_iteration_each(void)
{
    uint64_t iterations = kernel.launch->trip_count;
    return iterations > 0 && iterations <= (uint64_t)kernel.plan.real_teams;
}

static int32_t least(int32_t a, int32_t b)
{
    return a < b ? a : b;
}

/* A kernel that asks gets those of its own rank, however many this one has. */
static int threads_for(const td_launch_t *launch, int own)
{
    return (launch->answers.questions & TD_ASKS_THREADS) != 0 ? launch->answers.threads : own;
}

/* A team for each thread spreads a bare `distribute` as well as `distribute parallel for`. With
 * fewer iterations than threads, the teams are wider, for an inner `parallel for`. */
static int32_t choose_teams(void)
{
    const td_launch_t *launch = kernel.launch;
    int32_t teams = launch->answers.threads > 0 ? launch->answers.threads : kernel.threads;
    bool is_short = launch->trip_count > 0 && launch->trip_count < (uint64_t)teams;
    return is_short ? (int32_t)launch->trip_count : teams;
}

static td_teams_plan_t make_plan(int32_t wanted, int32_t limit)
{
    const td_answers_t *answers = &kernel.launch->answers;
    bool is_left_to_libomp = (answers->questions & TD_ASKS_LIBOMP) != 0;
    bool asks_threads = (answers->questions & TD_ASKS_THREADS) != 0 && !is_left_to_libomp;
    if (limit <= 0) {
        limit = asks_threads ? answers->teams_thread_limit : omp_get_teams_thread_limit();
    }
    wanted = wanted > 0 ? wanted : answers->default_teams;
    int32_t teams = wanted > 0 ? wanted : choose_teams();
    int32_t room = least(kernel.threads, most_threads());

    td_teams_plan_t plan = {.most_teams = wanted,
                            .threads = (asks_threads ? answers->threads : room) / teams};
    plan.threads = plan.threads == 0 ? 1 : limit > 0 ? least(limit, plan.threads) : plan.threads;
    plan.thread_limit = limit > 0 ? limit : plan.threads;
    /* Few teams all run at once, as with LLVM, in case they wait for each other after all. */
    if (is_left_to_libomp || (wanted > 0 && teams <= most_threads() && plan.threads == 1)) {
        room = most_threads();
    }
    plan.real_teams =
        kernel.is_in_team || room < plan.threads ? 1 : least(teams, room / plan.threads);
    /* libomp would give a team no more threads than this rank has. */
    plan.has_league = !kernel.is_in_team && !(asks_threads && plan.real_teams == 1);
    plan.teams = answers->shows_teams && !is_left_to_libomp ? teams : 0;
    return plan;
}

void td_teams_push(const llvm_ident_t *ident, int32_t thread, int32_t teams, int32_t threads)
{
    if (kernel.threads == 0) {
        __kmpc_push_num_teams(ident, thread, teams, threads);
    } else if (!td_teams_are_fixed()) {
        kernel.plan = make_plan(teams, threads);
    }
}

void td_teams_push_range(const llvm_ident_t *ident, int32_t thread, int32_t fewest, int32_t most,
                         int32_t threads)
{
    int32_t teams = fewest > 0 && kernel.threads > 0 ? least(choose_teams(), most) : most;
    td_teams_push(ident, thread, teams > fewest ? teams : fewest, threads);
    kernel.plan.most_teams = most;
}

td_teams_plan_t td_teams_begin(void)
{
    if (kernel.threads == 0) {
        return (td_teams_plan_t){.has_league = true};
    }
    if (!td_teams_are_fixed()) {
        kernel.plan = make_plan(0, 0);
    }
    return kernel.plan;
}

void td_teams_fork(const llvm_ident_t *ident, const td_teams_plan_t *plan)
{
    if (kernel.threads > 0 && plan->has_league) {
        int32_t self = __kmpc_global_thread_num(ident);
        __kmpc_push_num_teams(ident, self, plan->real_teams, plan->threads);
        /* libomp would apply the limit of `target` to the number of teams. */
        if (kernel.launch->thread_limit > 0) {
            __kmpc_set_thread_limit(ident, self, INT32_MAX);
        }
    }
}

static void prepare(const td_launch_t *launch, int width, int threads)
{
    kernel.threads = width;
    kernel.launch = launch;
    kernel.plan = (td_teams_plan_t){0};
    threads = threads_for(launch, threads);
    if (omp_get_max_threads() != threads) {
        omp_set_num_threads(threads);
    }
    /* Clang applies the thread_limit of `target` to the encountering task, which is elsewhere. */
    __kmpc_set_thread_limit(&td_no_source, __kmpc_global_thread_num(&td_no_source),
                            launch->thread_limit > 0 ? (int32_t)launch->thread_limit : INT32_MAX);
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
    bind_team(width < lane.threads ? width : threads_for(launch, width));
    set_float_mode(launch);
    prepare(launch, width, lane.threads);
}

void td_teams_enter_creator(const td_launch_t *launch, int width, int threads, bool is_in_team)
{
    kernel.is_in_team = is_in_team;
    prepare(launch, width, threads);
}

void td_teams_enter_helper(const td_launch_t *launch)
{
    set_float_mode(launch);
}

static void rest_member(int32_t *thread, int32_t *team_member)
{
    (void)thread;
    if (*team_member != 0) {
        kmp_set_blocktime(0); /* until its next region */
    }
}

void td_teams_rest(void)
{
    if (!has_wait_policy() && omp_get_level() == 0 && omp_get_max_threads() > 1) {
        __kmpc_fork_call(&td_no_source, 0, rest_member);
    }
}

void td_teams_leave_creator(const td_launch_t *launch)
{
    kernel.threads = 0;
    kernel.is_in_team = false;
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
