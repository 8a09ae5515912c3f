#include "balancer/policy_predictive.h"

#include "balancer/forecast.h"
#include "balancer/slots.h"
#include "job/job.h"
#include "job/neighbourhood.h"
#include "migration/outgoing.h"
#include "migration/remote.h"
#include "scheduler/steps.h"
#include "scheduler/surplus.h"

/* Tiny tasks would otherwise wake the progress thread for each one, so it looks at intervals
 * instead. */
#define TINY_BACKLOG (250 * TD_MICROSECOND)
#define TINY_TASK (300 * TD_MICROSECOND)
#define INTERVAL (1 * TD_MILLISECOND)

#define LONGEST_HOLD (20 * TD_MILLISECOND)

/* With slots, a task this long goes only to a free one, and none waits behind such tasks. */
#define LONG_IN_SLOT (50 * TD_MILLISECOND)

static td_agent_t *agent;
static td_bell_t *own_bell;

/* Taken once for a step or an arriving message, and kept up to date through it. */
static td_forecast_t own;
static bool is_own_current;

void td_broker_open(td_bell_t *bell)
{
    agent = td_agent_create(td_job.rank, td_job.ranks);
    own_bell = bell;
    td_scheduler_rely_on_cores(td_neighbourhood_farthest(0));
}

void td_broker_close(void)
{
    if (agent != NULL) {
        td_agent_destroy(agent);
        agent = NULL;
    }
}

td_agent_t *td_broker_agent(void)
{
    return agent;
}

static td_forecast_t forecast(void)
{
    if (!is_own_current) {
        own = td_forecast_take();
        own.backlog += td_remote_arriving_time();
        is_own_current = true;
    }
    return own;
}

static bool offer(void *context, const td_deal_t *deal, td_candidate_t *task_p)
{
    (void)context;
    td_deal_t terms = *deal;
    terms.sends_by_cpu |= td_job_endpoint(deal->rank) != NULL;
    terms.core_distance = td_neighbourhood_distance(deal->rank, own.busy_for);
    bool has_sent = td_outgoing_offer_under(&terms, task_p);
    if (has_sent) {
        td_steps_note_offer(own.backlog);
        is_own_current = false;
    }
    return has_sent;
}

static bool give_back(void *context, const td_deal_t *deal, td_candidate_t *task_p, int *origin_p)
{
    (void)context;
    td_task_t *task = td_forecast_choose_return(deal, task_p);
    if (task != NULL) {
        *origin_p = (int)task->uid.rank;
        td_remote_return(task);
        is_own_current = false;
    }
    return task != NULL;
}

static void greet(void *context, int rank)
{
    (void)context;
    td_channel_greet(rank);
}

static void hint(void *context, int rank, int origin, uint64_t span)
{
    (void)context;
    td_channel_post(rank, (td_record_t){TD_RECORD_HINT, origin, span});
}

static const td_actions_t actions = {NULL, offer, give_back, greet, hint};

td_outlook_t td_broker_tell(int rank)
{
    return agent != NULL ? td_agent_tell(agent, rank, forecast(), td_now()) : (td_outlook_t){0};
}

void td_broker_hear(int rank, td_outlook_t outlook)
{
    if (agent != NULL) {
        td_agent_hear(agent, rank, outlook, td_now());
        is_own_current = false;
    }
}

void td_broker_hint(int origin, uint64_t span)
{
    if (agent != NULL) {
        td_agent_hint(agent, origin, span, &actions);
    }
}

bool td_broker_admit(td_terms_t terms)
{
    bool is_admitted = agent != NULL && td_agent_admit(agent, forecast(), terms);
    own.backlog += is_admitted ? terms.time : 0;
    own.task_time = is_admitted && own.backlog == terms.time ? terms.time : own.task_time;
    return is_admitted;
}

/* Results wait for the next request for tasks, which saves both ranks a wake-up. Returns how long
 * they may wait. */
static td_time_t hold_results(td_forecast_t work, td_time_t horizon)
{
    bool is_supplied = work.backlog > horizon;
    bool holds = work.remote > 0 && work.task_time < (is_supplied ? LONGEST_HOLD : TINY_TASK);
    td_remote_set_polled(holds);
    return !holds ? TD_UNTIL_RUNG : is_supplied ? LONGEST_HOLD : INTERVAL;
}

/* The forecast may be off, so the progress thread also wakes when the number of tasks has changed.
 */
static td_time_t set_watch(td_forecast_t work, td_time_t horizon, bool is_waiting, td_time_t now)
{
    static td_time_t quiet_until;
    if (work.surplus > 0 && work.backlog < TINY_BACKLOG && !work.is_guess) {
        quiet_until = now + 4 * INTERVAL;
    }
    td_time_t pause = td_remote_present() == 0 ? td_agent_pause(agent, now) : INTERVAL;
    if (now < quiet_until || (pause > INTERVAL && work.task_time < TINY_TASK && !work.is_guess)) {
        td_scheduler_watch(own_bell, 0, UINT64_MAX);
        return pause;
    }
    uint64_t tasks = td_scheduler_workload().backlog, low = 0;
    if (is_waiting && tasks > 0) {
        bool is_near = work.backlog > horizon && work.backlog < 8 * horizon;
        low = 1 + (is_near ? tasks * horizon / work.backlog / 2 : (tasks - 1) / 2);
    }
    /* Without a surplus any task that may move is news, however far the backlog has fallen by then.
     */
    uint64_t high = work.surplus > 0 ? 2 * tasks : 0;
    td_scheduler_watch(own_bell, low, high > 2 ? high : 2);
    return TD_UNTIL_RUNG;
}

static td_time_t watch_for_other_tasks(void)
{
    td_scheduler_watch(own_bell, 0, 2);
    return TD_UNTIL_RUNG;
}

/* Returns whether another rank still has a free slot. */
static bool step_with_slots(void)
{
    for (td_task_t *task = NULL; (task = td_surplus_take_stuck(LONG_IN_SLOT)) != NULL;) {
        td_remote_return(task);
    }
    return td_slots_fill();
}

td_time_t td_broker_step(bool is_leaving)
{
    td_workload_t workload = td_scheduler_workload();
    bool has_slots = workload.has_slots && !is_leaving;
    bool has_free_slot = has_slots && step_with_slots();
    is_own_current = false;
    td_forecast_t work = forecast(), offered = work;
    td_time_t now = td_now(), held_until = td_steps_held_until(work.backlog);
    bool is_held = now < held_until && work.surplus > 0;
    double farthest = td_neighbourhood_farthest(work.busy_for);
    td_scheduler_rely_on_cores(farthest);
    bool is_left_to_cores = farthest > 0 && !workload.needs_transport;
    bool keeps_surplus =
        is_leaving || is_held || is_left_to_cores || (has_slots && work.task_time > LONG_IN_SLOT);
    offered.surplus = keeps_surplus ? 0 : work.surplus;
    td_time_t due = td_agent_step(agent, offered, now, &actions);
    due = is_held && held_until < due ? held_until : due;
    work = forecast();
    td_time_t horizon = td_agent_horizon(agent, work), hold = hold_results(work, horizon);
    td_time_t nap =
        is_left_to_cores ? watch_for_other_tasks() : set_watch(work, horizon, due != TD_NEVER, now);
    nap = hold < nap ? hold : nap;
    /* No bell rings when a remote task has waited too long, or for each task that joins a surplus.
     */
    if ((has_slots && work.remote > 0) || (has_free_slot && work.surplus > 0)) {
        nap = LONGEST_HOLD < nap ? LONGEST_HOLD : nap;
    }
    return due - now < nap ? due - now : nap;
}
