#include "balancer/policies.h"

#include "balancer/policy_coarse.h"
#include "balancer/policy_predictive.h"
#include "executor/executor.h"
#include "job/job.h"
#include "migration/outgoing.h"
#include "migration/remote.h"
#include "scheduler/scheduler.h"
#include "scheduler/surplus.h"
#include "support/log.h"
#include "support/settings.h"

#include <stdlib.h>

/* How often a backlog that has not been worth moving is looked at again. */
#define RECHECK (1 * TD_MILLISECOND)
#define BRISK_ROUND (250 * TD_MICROSECOND)
#define CALM_ROUND (2 * TD_MILLISECOND)

static const td_policy_t *policy; /* NULL: the broker plans */
static td_bell_t *own_bell;
static td_load_t *heard, *loads;
static uint64_t *told_backlogs;

/* In a round, a window of 0 says that the rank is leaving. */
static struct {
    MPI_Request request;
    td_load_t contribution;
    td_time_t pause;
    bool is_over;
} rounds;

void td_planner_open(td_bell_t *bell)
{
    static const td_policy_t *const policies[] = {[TD_POLICY_DEMAND] = &td_policy_demand,
                                                  [TD_POLICY_FINE] = &td_policy_fine,
                                                  [TD_POLICY_SCATTER] = &td_policy_scatter,
                                                  [TD_POLICY_PREDICTIVE] = NULL};
    /* The coarse rounds plan by themselves, and their offers need no admission. */
    policy = td_coarse_is_alone() ? &td_policy_demand : policies[td_config.policy];
    if (policy == NULL) {
        td_broker_open(bell);
    }
    own_bell = bell;
    heard = td_allocate_zeroed(td_job.ranks, sizeof *heard);
    loads = td_allocate_zeroed(td_job.ranks, sizeof *loads);
    told_backlogs = td_allocate_zeroed(td_job.ranks, sizeof *told_backlogs);
    for (int rank = 0; rank < td_job.ranks; rank++) {
        heard[rank] = TD_IDLE_LOAD;
    }
    rounds.request = MPI_REQUEST_NULL;
    rounds.pause = CALM_ROUND;
    td_scheduler_set_peers(true);
    td_scheduler_set_scattering(policy == &td_policy_scatter);
}

void td_planner_close(void)
{
    td_scheduler_watch(NULL, 0, 0);
    td_broker_close();
    td_scheduler_set_peers(false);
    td_scheduler_set_scattering(false);
    td_scheduler_set_remote_accelerators(false);
    if (rounds.request == MPI_REQUEST_NULL) {
        free(loads); /* an abandoned round may still write to it */
    }
    free(heard);
    free(told_backlogs);
}

static td_load_t load_of(td_workload_t workload)
{
    return (td_load_t){workload.backlog + td_remote_arriving(),
                       td_policy_window(td_executor_count(), workload.task_time)};
}

static td_load_t own_load(void)
{
    return load_of(td_scheduler_workload());
}

void td_planner_hear(int rank, td_header_t header)
{
    heard[rank] = header.load;
    td_broker_hear(rank, header.outlook);
}

td_header_t td_planner_tell(int rank)
{
    td_header_t header = {own_load(), td_broker_tell(rank)};
    told_backlogs[rank] = header.load.backlog;
    return header;
}

bool td_planner_admit(uint64_t origin_backlog, td_terms_t terms)
{
    if (origin_backlog == TD_MUST_MOVE) {
        return true;
    }
    return policy == NULL ? td_broker_admit(terms) : policy->admit(own_load(), origin_backlog);
}

static td_move_t plan(td_time_t task_time)
{
    return policy->plan(&(td_view_t){.loads = loads,
                                     .ranks = td_job.ranks,
                                     .self = td_job.rank,
                                     .task_time = task_time,
                                     .threshold = td_config.fine_threshold});
}

static void conclude_round(bool is_leaving)
{
    uint64_t least = UINT64_MAX, most = 0;
    rounds.is_over = true;
    for (int rank = 0; rank < td_job.ranks; rank++) {
        least = loads[rank].backlog < least ? loads[rank].backlog : least;
        most = loads[rank].backlog > most ? loads[rank].backlog : most;
        rounds.is_over &= loads[rank].window == 0;
    }
    rounds.pause = most - least > (uint64_t)td_config.fine_threshold ? BRISK_ROUND : CALM_ROUND;
    td_move_t move = plan(0);
    if (!is_leaving && move.tasks > 0 && td_now() >= td_outgoing_rest_until((int)move.to_rank)) {
        td_outgoing_offer((int)move.to_rank, loads[td_job.rank].backlog);
    }
}

static td_time_t step_in_rounds(bool is_leaving)
{
    if (rounds.is_over) {
        return TD_UNTIL_RUNG;
    }
    if (rounds.request == MPI_REQUEST_NULL) {
        rounds.contribution = (td_load_t){own_load().backlog, !is_leaving};
        PMPI_Iallgather(&rounds.contribution, sizeof(td_load_t), MPI_BYTE, loads, sizeof(td_load_t),
                        MPI_BYTE, td_job.world, &rounds.request);
    }
    int is_complete = 0;
    PMPI_Test(&rounds.request, &is_complete, MPI_STATUS_IGNORE);
    if (is_complete) {
        conclude_round(is_leaving);
    }
    return rounds.pause;
}

/* A peer that believes this rank busy sends nothing, so it hears each time that the backlog has
 * halved. Returns the backlog below which the next such message is due. */
static uint64_t announce_demand(td_load_t own)
{
    uint64_t due_below = 0;
    for (int rank = 0; rank < td_job.ranks; rank++) {
        uint64_t believed = told_backlogs[rank] < own.window ? told_backlogs[rank] : own.window;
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
    td_time_t next_change = now + TD_UNTIL_RUNG;
    for (int rank = 0; rank < td_job.ranks; rank++) {
        loads[rank] = heard[rank];
        loads[rank].backlog += td_outgoing_unanswered(rank);
        td_time_t rest_until = td_outgoing_rest_until(rank);
        if (rest_until > now) {
            loads[rank].window = 0;
            next_change = rest_until < next_change ? rest_until : next_change;
        }
    }
    loads[td_job.rank] = own;
    return next_change;
}

static void make_offers(td_time_t task_time)
{
    td_load_t *own = &loads[td_job.rank];
    for (td_move_t move = plan(task_time); move.tasks > 0; move = plan(task_time)) {
        if (td_outgoing_offer((int)move.to_rank, own->backlog)) {
            own->backlog--;
            loads[move.to_rank].backlog++;
        } else {
            loads[move.to_rank].window = 0;
        }
    }
}

/* The backlog from which some peer would take a task. */
static uint64_t least_surplus(void)
{
    uint64_t least = UINT64_MAX;
    for (int rank = 0; rank < td_job.ranks; rank++) {
        td_load_t peer = loads[rank];
        if (rank != td_job.rank && peer.backlog < peer.window && peer.backlog + 2 < least) {
            least = peer.backlog + 2;
        }
    }
    return least;
}

static td_time_t step_on_demand(bool is_leaving)
{
    static td_time_t quiet_until;
    td_workload_t workload = td_scheduler_workload();
    td_time_t now = td_now();
    td_time_t nap = estimate_loads(load_of(workload), now) - now;
    uint64_t backlog = loads[td_job.rank].backlog;
    if (!is_leaving && workload.migratable > 0) {
        make_offers(workload.task_time);
    }
    uint64_t high = is_leaving ? UINT64_MAX : least_surplus();
    /* A stream of tiny tasks would otherwise ring for each one. */
    if (loads[td_job.rank].backlog == backlog && backlog >= high && workload.migratable > 0) {
        quiet_until = now + 4 * RECHECK;
    }
    if (now < quiet_until) {
        high = UINT64_MAX;
        nap = nap < RECHECK ? nap : RECHECK;
    }
    uint64_t low = announce_demand(loads[td_job.rank]), arriving = td_remote_arriving();
    td_scheduler_watch(own_bell, low > arriving ? low - arriving : 0, high);
    return nap;
}

static td_time_t step_scattering(bool is_leaving)
{
    td_scheduler_watch(own_bell, 0, UINT64_MAX);
    if (is_leaving) {
        td_scheduler_set_scattering(false);
    } else if (td_scheduler_workload().has_scattered) {
        td_outgoing_scatter();
    }
    return TD_UNTIL_RUNG;
}

td_time_t td_planner_step(bool is_leaving)
{
    td_time_t nap = td_coarse_is_alone()           ? TD_UNTIL_RUNG
                    : policy == NULL               ? td_broker_step(is_leaving)
                    : policy == &td_policy_scatter ? step_scattering(is_leaving)
                    : policy->works_in_rounds      ? step_in_rounds(is_leaving)
                                                   : step_on_demand(is_leaving);
    if (td_scheduler_workload().has_stranded) {
        if (is_leaving) {
            td_scheduler_set_remote_accelerators(false);
        } else {
            td_outgoing_offer_stranded(heard);
        }
    }
    return nap;
}

bool td_planner_may_leave(void)
{
    return policy == NULL || !policy->works_in_rounds || rounds.is_over;
}
