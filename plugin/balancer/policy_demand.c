/* Tasks move just in time, to ranks that are about to run dry. Nothing is predicted: a faster
 * rank, or one with shorter tasks, runs dry more often and so gets more. */
#include "balancer/loads.h"
#include "balancer/policies.h"
#include "job/job.h"
#include "migration/outgoing.h"
#include "migration/remote.h"

#include <stdlib.h>

/* Sending a task costs its rank about as much as running one of this length. */
#define SHORTEST_TASK (20 * TD_MICROSECOND)

/* A shorter backlog is done before the first result could be back. */
#define SHORTEST_BACKLOG (250 * TD_MICROSECOND)
/* How often a backlog that has not been worth moving is looked at again. */
#define RECHECK (1 * TD_MILLISECOND)

static struct {
    td_load_t *loads; /* as estimated, by rank */
    td_time_t quiet_until;
} demand;

/* The gap of two keeps an odd task from changing sides for nothing. */
bool td_demand_admits(td_load_t own, uint64_t origin_backlog)
{
    return own.backlog < own.window && own.backlog + 2 <= origin_backlog;
}

/* One task at a time, so that a few tasks spread over as many ranks. */
td_move_t td_demand_plan(const td_job_view_t *view)
{
    uint64_t backlog = view->loads[view->self].backlog;
    td_move_t move = {.to_rank = view->self, .tasks = 0};
    if (view->task_time < SHORTEST_TASK ||
        backlog <= (uint64_t)(SHORTEST_BACKLOG / view->task_time)) {
        return move;
    }
    /* Starting behind itself, each origin prefers a different peer among equals. */
    for (size_t step = 1; step < view->ranks; step++) {
        size_t rank = (view->self + step) % view->ranks;
        if (td_demand_admits(view->loads[rank], backlog) &&
            view->loads[rank].backlog < view->loads[move.to_rank].backlog) {
            move = (td_move_t){.to_rank = rank, .tasks = 1};
        }
    }
    return move;
}

/* A peer that believes this rank busy sends nothing, so it hears each time that the backlog has
 * halved. Returns the backlog below which the next such message is due. */
static uint64_t announce_demand(td_load_t own)
{
    uint64_t due_below = 0;
    for (int rank = 0; rank < td_job.ranks; rank++) {
        uint64_t believed =
            td_loads.told_backlogs[rank] < own.window ? td_loads.told_backlogs[rank] : own.window;
        if (believed > 0 && own.backlog <= believed / 2) {
            td_channel_greet(rank);
            believed = own.backlog;
        }
        due_below = believed > 0 && believed / 2 >= due_below ? believed / 2 + 1 : due_below;
    }
    return due_below;
}

/* Fills in the loads that the policy sees. Returns when the first resting peer is available. */
static td_time_t estimate_loads(td_load_t own, td_time_t now)
{
    td_time_t next_change = now + TD_UNTIL_WOKEN;
    for (int rank = 0; rank < td_job.ranks; rank++) {
        demand.loads[rank] = td_loads.heard[rank];
        demand.loads[rank].backlog += td_targets[rank].unanswered;
        td_time_t rest_until = td_targets[rank].rest_until;
        if (rest_until > now) {
            demand.loads[rank].window = 0;
            next_change = rest_until < next_change ? rest_until : next_change;
        }
    }
    demand.loads[td_job.rank] = own;
    return next_change;
}

static void make_offers(td_time_t task_time)
{
    td_job_view_t view = {demand.loads, td_job.ranks, td_job.rank, task_time, 0};
    td_load_t *own = &demand.loads[td_job.rank];
    for (td_move_t move = td_demand_plan(&view); move.tasks > 0; move = td_demand_plan(&view)) {
        if (td_outgoing_offer_any((int)move.to_rank, own->backlog)) {
            own->backlog--;
            demand.loads[move.to_rank].backlog++;
        } else {
            demand.loads[move.to_rank].window = 0;
        }
    }
}

/* The backlog from which some peer would take a task. */
static uint64_t least_surplus(void)
{
    uint64_t least = UINT64_MAX;
    for (int rank = 0; rank < td_job.ranks; rank++) {
        td_load_t peer = demand.loads[rank];
        if (rank != td_job.rank && peer.backlog < peer.window && peer.backlog + 2 < least) {
            least = peer.backlog + 2;
        }
    }
    return least;
}

static td_time_t step(bool is_leaving)
{
    td_workload_t workload = td_scheduler_workload();
    td_time_t now = td_now();
    td_time_t nap = estimate_loads(td_load_of(workload), now) - now;
    uint64_t backlog = demand.loads[td_job.rank].backlog;
    if (!is_leaving && workload.migratable > 0) {
        make_offers(workload.task_time);
    }
    uint64_t high = is_leaving ? UINT64_MAX : least_surplus();
    /* A stream of tiny tasks would otherwise wake it for each one. */
    if (demand.loads[td_job.rank].backlog == backlog && backlog >= high &&
        workload.migratable > 0) {
        demand.quiet_until = now + 4 * RECHECK;
    }
    if (now < demand.quiet_until) {
        high = UINT64_MAX;
        nap = nap < RECHECK ? nap : RECHECK;
    }
    uint64_t low = announce_demand(demand.loads[td_job.rank]), arriving = td_remote_load.arriving;
    td_scheduler_watch(td_job_wakeup(), low > arriving ? low - arriving : 0, high);
    return nap;
}

static void open_demand(void)
{
    demand.loads = td_allocate_zeroed(td_job.ranks, sizeof *demand.loads);
}

static void close_demand(bool is_collective)
{
    (void)is_collective;
    free(demand.loads);
}

static bool admit(int rank, uint64_t origin_backlog, td_terms_t terms)
{
    (void)rank;
    (void)terms;
    return td_demand_admits(td_load_of(td_scheduler_workload()), origin_backlog);
}

const td_policy_t td_policy_demand = {
    .open = open_demand, .close = close_demand, .step = step, .admit = admit};
