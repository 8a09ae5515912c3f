#include "migration/outgoing.h"

#include "balancer/forecast.h"
#include "balancer/pings.h"
#include "balancer/policy_predictive.h"
#include "job/job.h"
#include "migration/stamps.h"
#include "migration/targets.h"
#include "scheduler/scheduler.h"
#include "scheduler/surplus.h"
#include "support/log.h"
#include "support/settings.h"
#include "task/counters.h"
#include "trace/events.h"
#include "transport/shm.h"

#define FIRST_REST (1 * TD_MILLISECOND)
#define LONGEST_REST (250 * TD_MILLISECOND)

#define SHORT_TASK (300 * TD_MICROSECOND)
enum { SAMPLED_SHORT_TASKS = 8 }; /* one in so many */

enum { MOST_SCATTERED = 256 }; /* at a time */

enum { RECORD_BYTES = 512 }; /* about what an outgoing task sends beside its data */

static size_t outgoing_count;

/* Outgoing tasks that are not offered yet: they wait for resident data, or for their rank's rest to
 * end. */
static td_link_t delayed = TD_LIST_EMPTY(delayed);

static td_task_t *end_outgoing(td_shipment_t *outgoing)
{
    td_task_t *task = outgoing->task;
    td_targets[outgoing->rank].outgoing--;
    td_targets[outgoing->rank].offload_outgoing -= outgoing->needs_accelerator;
    td_targets[outgoing->rank].bytes -= outgoing->bytes;
    td_shipment_destroy(outgoing);
    outgoing_count--;
    return task;
}

/* With these codes the kernel has not started, so it can still run here. */
static bool is_untouched(td_status_t result)
{
    return result == TD_ERR_RETURNED || result == TD_ERR_NO_MEMORY || result == TD_ERR_NO_IMAGE;
}

static void finish(td_shipment_t *outgoing)
{
    td_task_t *task = outgoing->task;
    if (outgoing->result == TD_OK) {
        td_shipment_land_outputs(outgoing);
        td_descriptors_unpack(task->data, outgoing->rank, outgoing->descriptors);
        task->result = TD_OK;
    } else {
        td_descriptors_cancel(task->data);
        task->result = outgoing->result;
    }
    task->failed_on_rank = outgoing->rank;
    task->running_on = outgoing->device;
    td_scheduler_note_relief(task);
    td_scheduler_finish_own(end_outgoing(outgoing));
}

static void requeue(td_shipment_t *outgoing)
{
    td_task_t *task = outgoing->task;
    td_descriptors_cancel(task->data);
    bool is_returned = outgoing->result == TD_ERR_RETURNED;
    td_counters.returned += is_returned;
    task->returns += is_returned;
    if (!is_returned || task->returns > TD_MOST_RETURNS) {
        task->stay = TD_STAY_ASKED;
    }
    td_scheduler_take_back(end_outgoing(outgoing));
}

static void on_last_step(td_countdown_t *steps)
{
    td_shipment_t *outgoing = TD_CONTAINER(steps, td_shipment_t, steps);
    if (td_is_tracing()) {
        td_trace_link(is_untouched(outgoing->result) ? TD_LINK_RETURN : TD_LINK_RESULT,
                      outgoing->rank, outgoing->result_sent, outgoing->serial,
                      outgoing->result_bytes);
    }
    td_counters.sent -= outgoing->result == TD_ERR_RETURNED;
    if (outgoing->task == NULL) {
        td_targets_note_reply(
            outgoing->rank); /* if it was let go during its outputs, none follows */
        end_outgoing(outgoing);
    } else if (is_untouched(outgoing->result)) {
        requeue(outgoing);
    } else {
        finish(outgoing);
    }
}

static bool is_scattering(void)
{
    return td_config.policy == TD_POLICY_SCATTER;
}

/* A result that stays there is fetched when the program is already waiting for it. */
static bool leaves_results(const td_shipment_t *outgoing)
{
    double fetch_time = (double)outgoing->bytes * td_pings_speed(outgoing->rank).byte_time;
    return !td_config.speculates && fetch_time <= (double)outgoing->task->expected_time;
}

/* A task that only another rank can run has to wait for that one. */
static bool avoids(const td_task_t *task, int rank)
{
    return td_targets[rank].is_shunned && !td_task_is_stranded(task);
}

static void try_to_offer(td_shipment_t *outgoing)
{
    const td_task_t *task = outgoing->task;
    td_target_rank_t *peer = &td_targets[outgoing->rank];
    if (avoids(task, outgoing->rank)) {
        peer->unanswered--;
        if (outgoing->terms.time > 0) {
            td_agent_answered(td_broker_agent(), outgoing->rank, outgoing->terms, 0);
        }
        td_scheduler_take_back(end_outgoing(outgoing));
        return;
    }
    if ((is_scattering() && peer->rest < LONGEST_REST && td_now() < peer->rest_until) ||
        !td_descriptors_pack(task->data, task->kernel->module->variables,
                             (td_trip_t){outgoing->rank, leaves_results(outgoing)},
                             outgoing->descriptors)) {
        td_list_append(&delayed, &outgoing->link);
        return;
    }
    outgoing->stage = TD_OUTGOING_OFFERED;
    td_list_append(&peer->offered, &outgoing->link);
    td_list_append(&peer->by_age, &outgoing->age_link);
    td_writer_t *tail = td_channel_post(
        outgoing->rank, (td_record_t){TD_RECORD_OFFER, outgoing->serial, outgoing->own_backlog});
    outgoing->inline_bytes =
        td_wire_put_offer(tail, td_kernel_id(task->kernel), task, outgoing->descriptors,
                          outgoing->terms, td_shm_of(outgoing->rank) != NULL);
    outgoing->offered_at = td_now();
    td_stamp_put(tail, task->created);
    td_stamp_put(tail, outgoing->offered_at);
}

bool td_outgoing_progress(void)
{
    td_link_t batch = TD_LIST_EMPTY(batch);
    td_list_splice(&batch, &delayed);
    for (td_link_t *link = NULL; (link = td_list_pop(&batch)) != NULL;) {
        try_to_offer(TD_CONTAINER(link, td_shipment_t, link));
    }
    return !td_list_is_empty(&delayed);
}

static void start_outgoing(td_task_t *task, int rank, uint64_t own_backlog, td_terms_t terms,
                           size_t bytes)
{
    task->uid.rank = td_job.rank;
    td_shipment_t *outgoing = td_shipment_create(task, rank, on_last_step);
    outgoing->own_backlog = own_backlog;
    outgoing->terms = terms;
    outgoing->bytes = bytes;
    outgoing->needs_accelerator = task->affinity == TD_AFFINITY_OFFLOAD;
    td_targets[rank].unanswered++;
    td_targets[rank].outgoing++;
    td_targets[rank].offload_outgoing += outgoing->needs_accelerator;
    td_targets[rank].bytes += bytes;
    outgoing_count++;
    try_to_offer(outgoing);
}

void td_outgoing_assign(td_task_t *task, int rank)
{
    start_outgoing(task, rank, TD_MUST_MOVE, (td_terms_t){0}, 0);
}

static bool offer(int rank, td_surplus_kind_t kind, uint64_t own_backlog)
{
    td_task_t *task = td_targets[rank].is_shunned ? NULL : td_surplus_take(kind, rank);
    if (task != NULL) {
        start_outgoing(task, rank, own_backlog, (td_terms_t){0}, 0);
    }
    return task != NULL;
}

bool td_outgoing_offer_under(const td_deal_t *deal, td_candidate_t *candidate_p)
{
    const td_target_rank_t *peer = &td_targets[deal->rank];
    td_task_t *task = !peer->is_shunned && td_pings_are_ready(deal->rank)
                          ? td_forecast_choose(deal, peer->has_accelerator, candidate_p)
                          : NULL;
    if (task == NULL) {
        return false;
    }
    size_t bytes = RECORD_BYTES + candidate_p->bytes_out + candidate_p->bytes_back;
    if (!td_pings_allow(deal->rank, peer->bytes + bytes)) {
        td_scheduler_take_back(task);
        return false;
    }
    task->expected_time = candidate_p->time;
    start_outgoing(task, deal->rank, 0, td_deal_terms(deal, *candidate_p), bytes);
    return true;
}

static int draw_rank(const td_task_t *task)
{
    int candidates[td_job.ranks], count = 0;
    for (int rank = 0; rank < td_job.ranks; rank++) {
        if (rank != td_job.rank && !avoids(task, rank) &&
            (task->affinity != TD_AFFINITY_OFFLOAD || td_targets[rank].has_accelerator)) {
            candidates[count++] = rank;
        }
    }
    return count == 0 ? TD_NO_RANK
                      : candidates[td_policy_draw(td_config.scatter_seed, td_job.rank,
                                                  task->uid.serial, TD_DRAW_RANK, count)];
}

void td_outgoing_scatter(void)
{
    size_t most = MOST_SCATTERED;
    for (int rank = 0; rank < td_job.ranks; rank++) {
        most += td_targets[rank].is_shunned ? td_targets[rank].outgoing : 0; /* may never end */
    }
    td_task_t *task = NULL;
    while (outgoing_count < most &&
           (task = td_surplus_take(TD_SURPLUS_SCATTERED, TD_NO_RANK)) != NULL) {
        int rank = draw_rank(task);
        if (rank != TD_NO_RANK) {
            td_outgoing_assign(task, rank);
        } else {
            task->stay = TD_STAY_ASKED;
            td_scheduler_take_back(task);
        }
    }
}

bool td_outgoing_offer(int rank, uint64_t own_backlog)
{
    return offer(rank, td_targets[rank].has_accelerator ? TD_SURPLUS_ANY : TD_SURPLUS_NO_OFFLOAD,
                 own_backlog);
}

/* The rank with an accelerator that has the fewest of our tasks and room for more, or -1. */
static int find_accelerator(const td_load_t *loads)
{
    int best = -1;
    td_time_t now = td_now();
    for (int step = 1; step < td_job.ranks; step++) {
        int rank = (td_job.rank + step) % td_job.ranks;
        const td_target_rank_t *peer = &td_targets[rank];
        if (peer->has_accelerator && now >= peer->rest_until &&
            peer->outgoing < loads[rank].window &&
            (best < 0 || peer->outgoing < td_targets[best].outgoing)) {
            best = rank;
        }
    }
    return best;
}

void td_outgoing_offer_stranded(const td_load_t *loads)
{
    int rank = 0;
    while ((rank = find_accelerator(loads)) >= 0 &&
           offer(rank, TD_SURPLUS_STRANDED, TD_MUST_MOVE)) {
    }
}

static void start_remote_run(td_shipment_t *outgoing, td_reader_t *tail)
{
    td_shipment_send_inputs(outgoing, tail);
    outgoing->stage = TD_OUTGOING_ACCEPTED;
    td_list_append(&td_targets[outgoing->rank].accepted, &outgoing->link);
    td_targets[outgoing->rank].rest = 0;
    td_counters.sent++;
    td_counters.bytes_sent += outgoing->inline_bytes;
}

static void take_back(td_target_rank_t *peer, td_shipment_t *outgoing, uint64_t refusal)
{
    td_counters.refused_for_memory += refusal == TD_REFUSED_MEMORY;
    td_counters.refused_for_code += refusal == TD_REFUSED_CODE;
    td_descriptors_cancel(outgoing->task->data);
    outgoing->task->was_refused |= refusal != TD_REFUSED_BUSY;
    bool needs_rest =
        refusal == TD_REFUSED_CODE || (refusal == TD_REFUSED_MEMORY && !is_scattering());
    if (needs_rest && td_now() >= peer->rest_until) {
        peer->rest = peer->rest < LONGEST_REST / 2 ? 2 * peer->rest + FIRST_REST : LONGEST_REST;
        td_targets_rest(outgoing->rank, td_now() + peer->rest);
    }
    /* A stranded task waits out a passing refusal, but not a lasting one. */
    bool is_stranded =
        outgoing->task->affinity == TD_AFFINITY_OFFLOAD && !outgoing->task->fits_accelerator;
    if (is_stranded && peer->rest == LONGEST_REST && td_list_is_empty(&peer->accepted)) {
        if (refusal == TD_REFUSED_CODE) {
            td_targets_discount_accelerator(outgoing->rank);
        } else {
            outgoing->task->stay = TD_STAY_ASKED;
        }
    }
    /* A scattered task waits only for a rank that is still loading its code. */
    if (is_scattering() && (refusal == TD_REFUSED_MEMORY || peer->rest == LONGEST_REST) &&
        !(is_stranded && refusal == TD_REFUSED_CODE)) {
        outgoing->task->stay = TD_STAY_ASKED;
    }
    td_scheduler_take_back(end_outgoing(outgoing));
}

static void learn_time(const td_shipment_t *outgoing, td_reader_t *tail)
{
    const td_time_t *time = td_wire_get(tail, sizeof *time);
    td_agent_t *agent = td_broker_agent();
    if (time == NULL || *time <= 0 || *time > TD_LONGEST_TIME) {
        td_channel_reject(outgoing->rank, "a result without a valid run time");
    }
    if (outgoing->task == NULL) {
        return;
    }
    if (td_job.reports_imbalance) {
        td_forecast_book_sent(outgoing->task, *time);
    }
    /* For short tasks, a sample of them is enough. */
    static unsigned short_tasks;
    short_tasks += *time < SHORT_TASK;
    if (agent == NULL ||
        (*time < SHORT_TASK && short_tasks > SAMPLED_SHORT_TASKS &&
         short_tasks % SAMPLED_SHORT_TASKS != 0 && !td_agent_is_probing(agent, outgoing->rank))) {
        return;
    }
    td_time_t own_time =
        td_forecast_compare(outgoing->task, *time, td_agent_pace(agent, outgoing->rank));
    if (own_time > 0) {
        td_agent_timed(agent, outgoing->rank, own_time, *time);
    }
}

static void take_result(td_shipment_t *outgoing, uint64_t outcome, td_reader_t *tail)
{
    outgoing->stage = TD_OUTGOING_RETURNING;
    outgoing->result = (td_status_t)(uint32_t)outcome;
    outgoing->device = (int)(outcome >> 32);
    outgoing->result_sent = td_stamp_get(outgoing->rank, tail);
    if (outgoing->result == TD_OK) {
        learn_time(outgoing, tail);
        td_shipment_receive_outputs(outgoing, tail);
        td_targets_rest(outgoing->rank, 0); /* the task's memory is about to be free */
    }
    td_countdown_step(&outgoing->steps);
}

static td_shipment_t *take_outgoing(int rank, td_link_t *outgoing, uint64_t serial)
{
    TD_LIST_FOR_EACH (link, outgoing) {
        td_shipment_t *outgoing = TD_CONTAINER(link, td_shipment_t, link);
        if (outgoing->serial == serial) {
            td_list_remove(link);
            return outgoing;
        }
    }
    td_channel_reject(rank, "a record for a task that it does not have");
}

void td_outgoing_handle(int rank, const td_record_t *record, td_reader_t *tail)
{
    td_target_rank_t *peer = &td_targets[rank];
    td_targets_note_reply(rank);
    if (record->kind == TD_RECORD_RESULT) {
        take_result(take_outgoing(rank, &peer->accepted, record->subject), record->value, tail);
        return;
    }
    td_shipment_t *outgoing = take_outgoing(rank, &peer->offered, record->subject);
    peer->unanswered--;
    if (outgoing->terms.time > 0) {
        td_agent_answered(td_broker_agent(), rank, outgoing->terms,
                          td_now() - outgoing->offered_at);
    }
    if (record->kind == TD_RECORD_ACCEPT) {
        start_remote_run(outgoing, tail);
    } else if (outgoing->task == NULL) {
        end_outgoing(outgoing);
    } else {
        take_back(peer, outgoing, record->value);
    }
    if (td_broker_agent() != NULL && peer->unanswered == 0 && td_list_is_empty(&peer->by_age)) {
        td_agent_refused_all(td_broker_agent(), rank);
    }
}

uint64_t td_outgoing_unanswered(int rank)
{
    return td_targets[rank].unanswered;
}

td_time_t td_outgoing_rest_until(int rank)
{
    return td_targets[rank].rest_until;
}

bool td_outgoing_is_idle(void)
{
    return outgoing_count == 0;
}
