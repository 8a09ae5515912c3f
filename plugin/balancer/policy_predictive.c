/* Runs the agent of agent.h on this rank's real work. */
#include "balancer/forecast.h"
#include "balancer/pings.h"
#include "balancer/policies.h"
#include "balancer/split.h"
#include "balancer/steps.h"
#include "data/transfers.h"
#include "job/job.h"
#include "job/neighbourhood.h"
#include "migration/outgoing.h"
#include "migration/remote.h"
#include "scheduler/scheduler.h"
#include "scheduler/surplus.h"

#include <string.h>

/* Each tiny task would otherwise wake the progress thread, so that looks at intervals instead. */
#define TINY_BACKLOG (250 * TD_MICROSECOND)
#define TINY_TASK (300 * TD_MICROSECOND)
#define INTERVAL (1 * TD_MILLISECOND)

#define LONGEST_HOLD (20 * TD_MILLISECOND)

/* With slots, a task this long goes only to a free one, and none waits behind such tasks. */
#define LONG_IN_SLOT (50 * TD_MILLISECOND)

enum { SAMPLED_TINY_TASKS = 8 }; /* one in so many */
enum { RECORD_BYTES = 512 };     /* about what an offer sends beside its data */

static struct {
    td_agent_t *agent;
    /* Taken once for a step or an arriving message, and kept up to date through it. */
    td_forecast_t own;
    bool is_own_current;
    td_time_t quiet_until;
    unsigned tiny_results;
    const int *_Atomic slots; /* by rank, or NULL */
} self;

static void on_link_measured(int rank, td_link_speed_t speed)
{
    td_agent_link_measured(self.agent, rank, speed);
}

static void open_predictive(void)
{
    self.agent = td_agent_create(td_job.rank, td_job.ranks);
    td_pings_open(on_link_measured);
    td_scheduler_watch(td_job_wakeup(), 0, UINT64_MAX);
    td_surplus_collect(TD_FOLLOWERS, true);
    td_scheduler_rely_on_cores(td_neighbourhood_farthest(0));
}

static void close_predictive(bool is_collective)
{
    (void)is_collective;
    td_surplus_collect(TD_FOLLOWERS, false);
    td_pings_close();
    td_agent_destroy(self.agent);
}

static td_forecast_t forecast(void)
{
    if (!self.is_own_current) {
        self.own = td_forecast_take();
        self.own.backlog += td_remote_load.arriving_time;
        self.is_own_current = true;
    }
    return self.own;
}

static bool offer(void *context, const td_deal_t *deal, td_candidate_t *task_p)
{
    (void)context;
    int rank = deal->rank;
    const td_target_rank_t *target = &td_targets[rank];
    td_deal_t terms = *deal;
    terms.sends_by_cpu |= td_job_endpoint(rank) != NULL;
    terms.core_distance = td_neighbourhood_distance(rank, self.own.busy_for);
    td_task_t *task = !target->is_shunned && td_pings_allow(rank, 0)
                          ? td_forecast_choose(&terms, target->has_accelerator, task_p)
                          : NULL;
    if (task == NULL) {
        return false;
    }
    size_t bytes = RECORD_BYTES + task_p->bytes_out + task_p->bytes_back;
    if (!td_pings_allow(rank, target->bytes + bytes)) {
        td_scheduler_take_back(task);
        return false;
    }
    task->expected_time = task_p->time;
    /* A result that stays there is fetched when the program is already waiting for it. */
    double fetch_time = (double)bytes * td_pings_speed(rank).byte_time;
    td_outgoing_offer(task, rank,
                      (td_proposal_t){.terms = td_deal_terms(&terms, *task_p),
                                      .bytes = bytes,
                                      .takes_results = fetch_time > (double)task_p->time});
    td_steps_note_offer(self.own.backlog);
    if (task_p->bytes_settled > 0) {
        td_steps_note_data(TD_SETTLES);
    }
    self.is_own_current = false;
    return true;
}

static bool give_back(void *context, const td_deal_t *deal, td_candidate_t *task_p, int *origin_p)
{
    (void)context;
    td_task_t *task = td_forecast_choose_return(deal, task_p);
    if (task != NULL) {
        *origin_p = (int)task->uid.rank;
        td_remote_return(task);
        self.is_own_current = false;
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

static void tell(int rank, td_header_t *header)
{
    header->outlook = td_agent_tell(self.agent, rank, forecast(), td_now());
}

static void hear(int rank, td_header_t header)
{
    td_agent_hear(self.agent, rank, header.outlook, td_now());
    self.is_own_current = false;
}

static void handle(int rank, const td_record_t *record, td_reader_t *tail)
{
    (void)tail;
    if (record->kind == TD_RECORD_HINT) {
        td_agent_hint(self.agent, (int)record->subject, record->value, &actions);
    } else if (record->kind == TD_RECORD_PING) {
        td_pings_handle(rank, record);
    }
}

static void on_answer(int rank, td_terms_t terms, td_time_t round_trip)
{
    if (terms.time > 0) {
        td_agent_answered(self.agent, rank, terms, round_trip);
    }
    if (td_targets[rank].unanswered == 0 && td_list_is_empty(&td_targets[rank].by_age)) {
        td_agent_refused_all(self.agent, rank);
    }
}

static void on_result(td_task_t *task, int rank, td_time_t time)
{
    td_agent_note_result(self.agent, rank);
    if (task->warm_rank == rank) { /* it has not run here for long */
        task->expected_time = time < task->expected_time ? time : task->expected_time;
    }
    self.tiny_results += time < TINY_TASK;
    if (time < TINY_TASK && self.tiny_results > SAMPLED_TINY_TASKS &&
        self.tiny_results % SAMPLED_TINY_TASKS != 0 && !td_agent_is_probing(self.agent, rank)) {
        return;
    }
    td_time_t own_time = td_forecast_compare(task, time, td_agent_pace(self.agent, rank));
    if (own_time > 0) {
        td_agent_timed(self.agent, rank, own_time, time);
    }
}

static void on_rest(int rank, td_time_t until)
{
    td_agent_rest(self.agent, rank, until);
}

static void on_inputs(size_t bytes, td_time_t time)
{
    td_agent_transferred(self.agent, bytes, time);
}

static bool admit(int rank, uint64_t origin_backlog, td_terms_t terms)
{
    if (origin_backlog == TD_MUST_MOVE) {
        td_agent_note_follower(self.agent, rank);
        return true;
    }
    bool is_admitted = td_agent_admit(self.agent, forecast(), terms);
    self.own.backlog += is_admitted ? terms.time : 0;
    self.own.task_time =
        is_admitted && self.own.backlog == terms.time ? terms.time : self.own.task_time;
    return is_admitted;
}

/* Results wait for the next request for tasks, which saves both ranks a wake-up. Returns how long
 * they may wait. */
static td_time_t hold_results(td_forecast_t work, td_time_t horizon)
{
    bool is_supplied = work.backlog > horizon;
    bool holds = work.remote > 0 && work.task_time < (is_supplied ? LONGEST_HOLD : TINY_TASK);
    td_remote_set_polled(holds);
    return !holds ? TD_UNTIL_WOKEN : is_supplied ? LONGEST_HOLD : INTERVAL;
}

/* The forecast may be off, so the progress thread also wakes when the number of tasks changes. */
static td_time_t set_watch(td_forecast_t work, td_time_t horizon, bool is_waiting, td_time_t now)
{
    if (work.surplus > 0 && work.backlog < TINY_BACKLOG && !work.is_guess) {
        self.quiet_until = now + 4 * INTERVAL;
    }
    td_time_t pause = td_agent_pause(self.agent, now);
    if (now < self.quiet_until ||
        (pause > INTERVAL && work.task_time < TINY_TASK && !work.is_guess)) {
        td_scheduler_watch(td_job_wakeup(), 0, UINT64_MAX);
        return pause;
    }
    uint64_t tasks = td_scheduler_workload().backlog, low = 0;
    if (is_waiting && tasks > 0) {
        bool is_near = work.backlog > horizon && work.backlog < 8 * horizon;
        low = 1 + (is_near ? tasks * horizon / work.backlog / 2 : (tasks - 1) / 2);
    }
    /* Without a surplus any task that may move is news, however far the backlog has fallen. */
    uint64_t high = work.surplus > 0 ? 2 * tasks : 0;
    td_scheduler_watch(td_job_wakeup(), low, high > 2 ? high : 2);
    return TD_UNTIL_WOKEN;
}

static td_time_t watch_for_other_tasks(void)
{
    td_scheduler_watch(td_job_wakeup(), 0, 2);
    return TD_UNTIL_WOKEN;
}

void td_slots_set(const int *cpu_slots)
{
    size_t size = td_job.ranks * sizeof *cpu_slots;
    self.slots = memcpy(td_allocate(size), cpu_slots, size);
}

static bool has_free_slot(int rank, td_affinity_t affinity)
{
    const td_target_rank_t *peer = &td_targets[rank];
    bool is_free = affinity == TD_AFFINITY_CPU
                       ? (int64_t)peer->tasks - peer->offload_tasks < self.slots[rank]
                       : peer->has_accelerator && peer->offload_tasks < td_job.accelerators[rank];
    return is_free && rank != td_job.rank && !peer->is_shunned && td_now() >= peer->rest_until;
}

/* One task each in turn, for the ranks with more slots than tasks of ours. */
static bool fill_slots(td_affinity_t affinity)
{
    for (int rank = 0, full = 0; full < td_job.ranks; rank = (rank + 1) % td_job.ranks) {
        full = has_free_slot(rank, affinity) ? 0 : full + 1;
        if (full == 0) {
            td_task_t *task = td_surplus_take_oldest(affinity);
            if (task == NULL) {
                return true;
            }
            td_outgoing_offer(task, rank, (td_proposal_t){.own_backlog = TD_MUST_MOVE});
        }
    }
    return false;
}

/* Returns whether another rank still has a free slot. */
static bool step_with_slots(void)
{
    for (td_task_t *task = NULL; (task = td_surplus_take_stuck(LONG_IN_SLOT)) != NULL;) {
        td_remote_return(task);
    }
    bool has_free_cpu = fill_slots(TD_AFFINITY_CPU);
    return fill_slots(TD_AFFINITY_OFFLOAD) || has_free_cpu;
}

/* Each goes to the rank that owns its data, or else has that fetched while it is queued here. */
static void place_followers(bool may_offer)
{
    for (td_task_t *task = NULL; (task = td_surplus_take_aside(TD_FOLLOWERS)) != NULL;) {
        const td_target_rank_t *target = &td_targets[task->warm_rank];
        td_time_t now = td_now();
        td_candidate_t candidate;
        td_terms_t terms;
        bool is_theirs = td_forecast_follower(task, &candidate);
        if (is_theirs && may_offer && now >= target->rest_until &&
            (task->affinity != TD_AFFINITY_OFFLOAD || target->has_accelerator) &&
            td_agent_follows_data(self.agent, task->warm_rank, forecast(), candidate, now,
                                  &terms)) {
            task->expected_time = candidate.time;
            td_steps_note_data(TD_FOLLOWS);
            td_outgoing_offer(task, task->warm_rank,
                              (td_proposal_t){.own_backlog = TD_MUST_MOVE, .terms = terms});
            continue;
        }
        if (is_theirs) {
            td_steps_note_data(TD_RECALLS);
            td_data_lock();
            td_binding_prefetch(task->data);
            td_data_unlock();
        }
        task->warm_rank = TD_NO_RANK;
        td_scheduler_add(task);
        self.is_own_current = false;
    }
}

static td_time_t step(bool is_leaving)
{
    td_program_step_t last;
    if (td_steps_take_last(&last)) {
        td_agent_begin_step(self.agent, last);
    }
    td_workload_t workload = td_scheduler_workload();
    if (workload.has_aside[TD_FOLLOWERS]) {
        self.is_own_current = false;
        place_followers(!is_leaving && td_now() >= td_steps_held_until(0));
    }
    bool has_slots = workload.has_slots && !is_leaving;
    bool has_free_slot = has_slots && step_with_slots();
    self.is_own_current = false;
    td_forecast_t work = forecast(), offered = work;
    td_time_t now = td_now(), held_until = td_steps_held_until(work.backlog);
    if (td_agent_knows_hunger(self.agent)) {
        td_split_note_hunger(now);
    }
    bool is_held = now < held_until && work.surplus > 0;
    double farthest = td_neighbourhood_farthest(work.busy_for);
    td_scheduler_rely_on_cores(farthest);
    bool is_left_to_cores = farthest > 0 && !workload.needs_transport;
    bool keeps_surplus =
        is_leaving || is_held || is_left_to_cores || (has_slots && work.task_time > LONG_IN_SLOT);
    offered.surplus = keeps_surplus ? 0 : work.surplus;
    td_time_t due = td_agent_step(self.agent, offered, now, &actions);
    due = is_held && held_until < due ? held_until : due;
    work = forecast();
    td_time_t horizon = td_agent_horizon(self.agent, work), hold = hold_results(work, horizon);
    td_time_t nap = is_left_to_cores
                        ? watch_for_other_tasks()
                        : set_watch(work, horizon, due != TD_NEVER && work.occupied_for == 0, now);
    nap = hold < nap ? hold : nap;
    /* There is no wakeup when a remote task has waited too long, or when a task joins a surplus. */
    if ((has_slots && work.remote > 0) || (has_free_slot && work.surplus > 0)) {
        nap = LONGEST_HOLD < nap ? LONGEST_HOLD : nap;
    }
    /* Short followers wake it only once the program waits. */
    nap = td_sharers_have_owners() && LONGEST_HOLD < nap ? LONGEST_HOLD : nap;
    return due - now < nap ? due - now : nap;
}

/* A rank with work for a while loses nothing by a late message, unless another is asking for it.
 * Where tasks only follow their data, none is needed before the work is done. */
static td_time_t patience(void)
{
    td_time_t now = td_now(), pause = td_agent_pause(self.agent, now);
    bool is_steady = pause > INTERVAL && td_outgoing_count() + td_remote_load.present > 0;
    td_time_t slack = is_steady ? 2 * self.own.backlog
                                : self.own.backlog - td_agent_horizon(self.agent, self.own);
    return self.own.is_guess || td_pings_are_due(now) ? 0 : slack < pause ? slack : pause;
}

const td_policy_t td_policy_predictive = {.open = open_predictive,
                                          .close = close_predictive,
                                          .step = step,
                                          .patience = patience,
                                          .may_leave = td_pings_end,
                                          .tell = tell,
                                          .hear = hear,
                                          .admit = admit,
                                          .handle = handle,
                                          .on_answer = on_answer,
                                          .on_result = on_result,
                                          .on_rest = on_rest,
                                          .on_inputs = on_inputs};
