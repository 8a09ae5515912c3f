#include "transport/lender.h"

#include "balancer/balancer.h"
#include "balancer/forecast.h"
#include "balancer/lending.h"
#include "support/log.h"
#include "support/settings.h"
#include "task/counters.h"
#include "trace/events.h"
#include "transport/borrowers.h"
#include "transport/broker.h"
#include "transport/dock.h"
#include "transport/job.h"
#include "transport/links.h"
#include "transport/stamps.h"

#define FIRST_REST (1 * TD_MILLISECOND)
#define LONGEST_REST (250 * TD_MILLISECOND)

#define SHORT_TASK (300 * TD_MICROSECOND)
enum { SAMPLED_SHORT_TASKS = 8 }; /* one in so many */

enum { MOST_SCATTERED = 256 }; /* at a time */

enum { RECORD_BYTES = 512 }; /* about what a loan sends beside its data */

static size_t loan_count;

/* Loans that are not offered yet: they wait for resident data, or for their rank's rest to end. */
static td_link_t delayed = TD_LIST_EMPTY(delayed);

static td_task_t *end_loan(td_loan_t *loan)
{
    td_task_t *task = loan->task;
    td_borrowers[loan->rank].loans--;
    td_borrowers[loan->rank].offload_loans -= loan->needs_accelerator;
    td_borrowers[loan->rank].bytes -= loan->bytes;
    td_loan_destroy(loan);
    loan_count--;
    return task;
}

/* With these codes the kernel has not started, so it can still run here. */
static bool is_untouched(td_status_t result)
{
    return result == TD_ERR_RETURNED || result == TD_ERR_NO_MEMORY || result == TD_ERR_NO_IMAGE;
}

static void finish(td_loan_t *loan)
{
    td_task_t *task = loan->task;
    if (loan->result == TD_OK) {
        td_loan_land_outputs(loan);
        td_parcels_unpack(task->data, loan->rank, loan->parcels);
        task->result = TD_OK;
    } else {
        td_parcels_cancel(task->data);
        task->result = loan->result;
    }
    task->failed_on_rank = loan->rank;
    task->running_on = loan->device;
    td_balancer_note_relief(task);
    td_balancer_finish_lent(end_loan(loan));
}

static void requeue(td_loan_t *loan)
{
    td_task_t *task = loan->task;
    td_parcels_cancel(task->data);
    bool is_returned = loan->result == TD_ERR_RETURNED;
    td_counters.returned += is_returned;
    task->returns += is_returned;
    if (!is_returned || task->returns > TD_MOST_RETURNS) {
        task->stay = TD_STAY_ASKED;
    }
    td_balancer_take_back(end_loan(loan));
}

static void on_last_step(td_countdown_t *steps)
{
    td_loan_t *loan = TD_CONTAINER(steps, td_loan_t, steps);
    if (td_is_tracing()) {
        td_trace_link(is_untouched(loan->result) ? TD_LINK_RETURN : TD_LINK_RESULT, loan->rank,
                      loan->result_sent, loan->serial, loan->result_bytes);
    }
    td_counters.sent -= loan->result == TD_ERR_RETURNED;
    if (loan->task == NULL) {
        td_borrowers_note_reply(loan->rank); /* if it was let go during its outputs, none follows */
        end_loan(loan);
    } else if (is_untouched(loan->result)) {
        requeue(loan);
    } else {
        finish(loan);
    }
}

static bool is_scattering(void)
{
    return td_config.policy == TD_POLICY_SCATTER;
}

/* A result that stays there is fetched when the program is already waiting for it. */
static bool leaves_results(const td_loan_t *loan)
{
    double fetch_time = (double)loan->bytes * td_links_speed(loan->rank).byte_time;
    return !td_config.speculates && fetch_time <= (double)loan->task->expected_time;
}

/* A task that only another rank can run has to wait for that one. */
static bool avoids(const td_task_t *task, int rank)
{
    return td_borrowers[rank].is_shunned && !td_task_is_stranded(task);
}

static void try_to_offer(td_loan_t *loan)
{
    const td_task_t *task = loan->task;
    td_borrower_t *peer = &td_borrowers[loan->rank];
    if (avoids(task, loan->rank)) {
        peer->unanswered--;
        if (loan->terms.time > 0) {
            td_agent_answered(td_broker_agent(), loan->rank, loan->terms, 0);
        }
        td_balancer_take_back(end_loan(loan));
        return;
    }
    if ((is_scattering() && peer->rest < LONGEST_REST && td_now() < peer->rest_until) ||
        !td_parcels_pack(task->data, task->kernel->module->variables,
                         (td_trip_t){loan->rank, leaves_results(loan)}, loan->parcels)) {
        td_list_append(&delayed, &loan->link);
        return;
    }
    loan->stage = TD_LOAN_OFFERED;
    td_list_append(&peer->offered, &loan->link);
    td_list_append(&peer->by_age, &loan->age_link);
    td_writer_t *tail = td_channel_post(
        loan->rank, (td_record_t){TD_RECORD_OFFER, loan->serial, loan->own_backlog});
    loan->inline_bytes = td_wire_put_offer(tail, td_kernel_id(task->kernel), task, loan->parcels,
                                           loan->terms, td_dock_of(loan->rank) != NULL);
    loan->offered_at = td_now();
    td_stamp_put(tail, task->created);
    td_stamp_put(tail, loan->offered_at);
}

bool td_lender_progress(void)
{
    td_link_t batch = TD_LIST_EMPTY(batch);
    td_list_splice(&batch, &delayed);
    for (td_link_t *link = NULL; (link = td_list_pop(&batch)) != NULL;) {
        try_to_offer(TD_CONTAINER(link, td_loan_t, link));
    }
    return !td_list_is_empty(&delayed);
}

static void start_loan(td_task_t *task, int rank, uint64_t own_backlog, td_terms_t terms,
                       size_t bytes)
{
    task->uid.rank = td_job.rank;
    td_loan_t *loan = td_loan_create(task, rank, on_last_step);
    loan->own_backlog = own_backlog;
    loan->terms = terms;
    loan->bytes = bytes;
    loan->needs_accelerator = task->affinity == TD_AFFINITY_OFFLOAD;
    td_borrowers[rank].unanswered++;
    td_borrowers[rank].loans++;
    td_borrowers[rank].offload_loans += loan->needs_accelerator;
    td_borrowers[rank].bytes += bytes;
    loan_count++;
    try_to_offer(loan);
}

void td_lender_assign(td_task_t *task, int rank)
{
    start_loan(task, rank, TD_MUST_MOVE, (td_terms_t){0}, 0);
}

static bool offer(int rank, td_loan_kind_t kind, uint64_t own_backlog)
{
    td_task_t *task = td_borrowers[rank].is_shunned ? NULL : td_balancer_lend(kind, rank);
    if (task != NULL) {
        start_loan(task, rank, own_backlog, (td_terms_t){0}, 0);
    }
    return task != NULL;
}

bool td_lender_offer_under(const td_deal_t *deal, td_candidate_t *candidate_p)
{
    const td_borrower_t *peer = &td_borrowers[deal->rank];
    td_task_t *task = !peer->is_shunned && td_links_are_ready(deal->rank)
                          ? td_balancer_lend_under(deal, peer->has_accelerator, candidate_p)
                          : NULL;
    if (task == NULL) {
        return false;
    }
    size_t bytes = RECORD_BYTES + candidate_p->bytes_out + candidate_p->bytes_back;
    if (!td_links_allow(deal->rank, peer->bytes + bytes)) {
        td_balancer_take_back(task);
        return false;
    }
    task->expected_time = candidate_p->time;
    start_loan(task, deal->rank, 0, td_deal_terms(deal, *candidate_p), bytes);
    return true;
}

static int draw_rank(const td_task_t *task)
{
    int candidates[td_job.ranks], count = 0;
    for (int rank = 0; rank < td_job.ranks; rank++) {
        if (rank != td_job.rank && !avoids(task, rank) &&
            (task->affinity != TD_AFFINITY_OFFLOAD || td_borrowers[rank].has_accelerator)) {
            candidates[count++] = rank;
        }
    }
    return count == 0 ? TD_NO_RANK
                      : candidates[td_policy_draw(td_config.scatter_seed, td_job.rank,
                                                  task->uid.serial, TD_DRAW_RANK, count)];
}

void td_lender_scatter(void)
{
    size_t most = MOST_SCATTERED;
    for (int rank = 0; rank < td_job.ranks; rank++) {
        most += td_borrowers[rank].is_shunned ? td_borrowers[rank].loans : 0; /* may never end */
    }
    td_task_t *task = NULL;
    while (loan_count < most && (task = td_balancer_lend(TD_LEND_SCATTERED, TD_NO_RANK)) != NULL) {
        int rank = draw_rank(task);
        if (rank != TD_NO_RANK) {
            td_lender_assign(task, rank);
        } else {
            task->stay = TD_STAY_ASKED;
            td_balancer_take_back(task);
        }
    }
}

bool td_lender_offer(int rank, uint64_t own_backlog)
{
    return offer(rank, td_borrowers[rank].has_accelerator ? TD_LEND_ANY : TD_LEND_NO_OFFLOAD,
                 own_backlog);
}

/* The rank with an accelerator that has the fewest of our tasks and room for more, or -1. */
static int find_accelerator(const td_load_t *loads)
{
    int best = -1;
    td_time_t now = td_now();
    for (int step = 1; step < td_job.ranks; step++) {
        int rank = (td_job.rank + step) % td_job.ranks;
        const td_borrower_t *peer = &td_borrowers[rank];
        if (peer->has_accelerator && now >= peer->rest_until && peer->loans < loads[rank].window &&
            (best < 0 || peer->loans < td_borrowers[best].loans)) {
            best = rank;
        }
    }
    return best;
}

void td_lender_offer_stranded(const td_load_t *loads)
{
    int rank = 0;
    while ((rank = find_accelerator(loads)) >= 0 && offer(rank, TD_LEND_STRANDED, TD_MUST_MOVE)) {
    }
}

static void start_remote_run(td_loan_t *loan, td_reader_t *tail)
{
    td_loan_send_inputs(loan, tail);
    loan->stage = TD_LOAN_ACCEPTED;
    td_list_append(&td_borrowers[loan->rank].accepted, &loan->link);
    td_borrowers[loan->rank].rest = 0;
    td_counters.sent++;
    td_counters.bytes_sent += loan->inline_bytes;
}

static void take_back(td_borrower_t *peer, td_loan_t *loan, uint64_t refusal)
{
    td_counters.refused_for_memory += refusal == TD_REFUSED_MEMORY;
    td_counters.refused_for_code += refusal == TD_REFUSED_CODE;
    td_parcels_cancel(loan->task->data);
    loan->task->was_refused |= refusal != TD_REFUSED_BUSY;
    bool needs_rest =
        refusal == TD_REFUSED_CODE || (refusal == TD_REFUSED_MEMORY && !is_scattering());
    if (needs_rest && td_now() >= peer->rest_until) {
        peer->rest = peer->rest < LONGEST_REST / 2 ? 2 * peer->rest + FIRST_REST : LONGEST_REST;
        td_borrowers_rest(loan->rank, td_now() + peer->rest);
    }
    /* A stranded task waits out a passing refusal, but not a lasting one. */
    bool is_stranded = loan->task->affinity == TD_AFFINITY_OFFLOAD && !loan->task->fits_accelerator;
    if (is_stranded && peer->rest == LONGEST_REST && td_list_is_empty(&peer->accepted)) {
        if (refusal == TD_REFUSED_CODE) {
            td_borrowers_discount_accelerator(loan->rank);
        } else {
            loan->task->stay = TD_STAY_ASKED;
        }
    }
    /* A scattered task waits only for a rank that is still loading its code. */
    if (is_scattering() && (refusal == TD_REFUSED_MEMORY || peer->rest == LONGEST_REST) &&
        !(is_stranded && refusal == TD_REFUSED_CODE)) {
        loan->task->stay = TD_STAY_ASKED;
    }
    td_balancer_take_back(end_loan(loan));
}

static void learn_time(const td_loan_t *loan, td_reader_t *tail)
{
    const td_time_t *time = td_wire_get(tail, sizeof *time);
    td_agent_t *agent = td_broker_agent();
    if (time == NULL || *time <= 0 || *time > TD_LONGEST_TIME) {
        td_channel_reject(loan->rank, "a result without a valid run time");
    }
    if (loan->task == NULL) {
        return;
    }
    if (td_job.reports_imbalance) {
        td_balancer_book_lent(loan->task, *time);
    }
    /* For short tasks, a sample of them is enough. */
    static unsigned short_tasks;
    short_tasks += *time < SHORT_TASK;
    if (agent == NULL ||
        (*time < SHORT_TASK && short_tasks > SAMPLED_SHORT_TASKS &&
         short_tasks % SAMPLED_SHORT_TASKS != 0 && !td_agent_is_probing(agent, loan->rank))) {
        return;
    }
    td_time_t own_time = td_balancer_compare(loan->task, *time, td_agent_pace(agent, loan->rank));
    if (own_time > 0) {
        td_agent_timed(agent, loan->rank, own_time, *time);
    }
}

static void take_result(td_loan_t *loan, uint64_t outcome, td_reader_t *tail)
{
    loan->stage = TD_LOAN_RETURNING;
    loan->result = (td_status_t)(uint32_t)outcome;
    loan->device = (int)(outcome >> 32);
    loan->result_sent = td_stamp_get(loan->rank, tail);
    if (loan->result == TD_OK) {
        learn_time(loan, tail);
        td_loan_receive_outputs(loan, tail);
        td_borrowers_rest(loan->rank, 0); /* the task's memory is about to be free */
    }
    td_countdown_step(&loan->steps);
}

static td_loan_t *take_loan(int rank, td_link_t *loans, uint64_t serial)
{
    TD_LIST_FOR_EACH (link, loans) {
        td_loan_t *loan = TD_CONTAINER(link, td_loan_t, link);
        if (loan->serial == serial) {
            td_list_remove(link);
            return loan;
        }
    }
    td_channel_reject(rank, "a record for a task that it does not have");
}

void td_lender_handle(int rank, const td_record_t *record, td_reader_t *tail)
{
    td_borrower_t *peer = &td_borrowers[rank];
    td_borrowers_note_reply(rank);
    if (record->kind == TD_RECORD_RESULT) {
        take_result(take_loan(rank, &peer->accepted, record->subject), record->value, tail);
        return;
    }
    td_loan_t *loan = take_loan(rank, &peer->offered, record->subject);
    peer->unanswered--;
    if (loan->terms.time > 0) {
        td_agent_answered(td_broker_agent(), rank, loan->terms, td_now() - loan->offered_at);
    }
    if (record->kind == TD_RECORD_ACCEPT) {
        start_remote_run(loan, tail);
    } else if (loan->task == NULL) {
        end_loan(loan);
    } else {
        take_back(peer, loan, record->value);
    }
    if (td_broker_agent() != NULL && peer->unanswered == 0 && td_list_is_empty(&peer->by_age)) {
        td_agent_refused_all(td_broker_agent(), rank);
    }
}

uint64_t td_lender_unanswered(int rank)
{
    return td_borrowers[rank].unanswered;
}

td_time_t td_lender_rest_until(int rank)
{
    return td_borrowers[rank].rest_until;
}

bool td_lender_is_idle(void)
{
    return loan_count == 0;
}
