#include "transport/lender.h"

#include "balancer/balancer.h"
#include "balancer/forecast.h"
#include "balancer/lending.h"
#include "support/log.h"
#include "support/settings.h"
#include "task/counters.h"
#include "trace/events.h"
#include "transport/broker.h"
#include "transport/dock.h"
#include "transport/job.h"
#include "transport/loan.h"
#include "transport/stamps.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_REST (1 * TD_MILLISECOND)
#define LONGEST_REST (250 * TD_MILLISECOND)

#define SHORT_TASK (300 * TD_MICROSECOND)
enum { SAMPLED_SHORT_TASKS = 8 }; /* one in so many */

enum { MOST_SCATTERED = 256 }; /* at a time */

typedef struct {
    td_link_t offered, accepted; /* oldest first, which is how answers and most results come */
    uint64_t unanswered, loans;
    int offload_loans;
    bool has_accelerator; /* until it has shown that it cannot use it */
    td_time_t rest, rest_until;
} peer_t;

typedef struct {
    td_link_t link;
    int rank;
    uint64_t input_id;
} ended_input_t;

static peer_t *peers;
static size_t loan_count;
static const int *_Atomic seats;

/* Loans that are not offered yet: they wait for resident data, or for their rank's rest to end. */
static td_link_t delayed = TD_LIST_EMPTY(delayed);

static pthread_mutex_t ended_lock = PTHREAD_MUTEX_INITIALIZER;
static td_link_t ended_inputs = TD_LIST_EMPTY(ended_inputs);
static td_bell_t *own_bell; /* NULL once closed */

/* Any thread. */
static void note_ended_input(int rank, uint64_t input_id)
{
    pthread_mutex_lock(&ended_lock);
    if (own_bell != NULL) {
        ended_input_t *ended = td_allocate(sizeof *ended);
        *ended = (ended_input_t){.rank = rank, .input_id = input_id};
        td_list_append(&ended_inputs, &ended->link);
        td_bell_ring_one(own_bell);
    }
    pthread_mutex_unlock(&ended_lock);
}

static void post_ended_inputs(void)
{
    pthread_mutex_lock(&ended_lock);
    for (td_link_t *link = NULL; (link = td_list_pop(&ended_inputs)) != NULL;) {
        ended_input_t *ended = TD_CONTAINER(link, ended_input_t, link);
        td_channel_post(ended->rank, (td_record_t){TD_RECORD_FORGET, ended->input_id, 0});
        free(ended);
    }
    pthread_mutex_unlock(&ended_lock);
}

static void tell_of_accelerators(void)
{
    bool are_available = false;
    for (int rank = 0; rank < td_job.ranks; rank++) {
        are_available |= peers[rank].has_accelerator;
    }
    td_balancer_set_remote_accelerators(are_available);
}

void td_lender_open(td_bell_t *bell)
{
    peers = td_allocate_zeroed(td_job.ranks, sizeof *peers);
    for (int rank = 0; rank < td_job.ranks; rank++) {
        td_list_init(&peers[rank].offered);
        td_list_init(&peers[rank].accepted);
        peers[rank].has_accelerator = rank != td_job.rank && td_job.accelerators[rank] > 0;
    }
    tell_of_accelerators();
    own_bell = bell;
    td_holders_set_listener(note_ended_input);
}

void td_lender_close(void)
{
    pthread_mutex_lock(&ended_lock);
    own_bell = NULL;
    pthread_mutex_unlock(&ended_lock);
    post_ended_inputs();
    free(peers);
}

static td_task_t *end_loan(td_loan_t *loan)
{
    td_task_t *task = loan->task;
    peers[loan->rank].loans--;
    peers[loan->rank].offload_loans -= task->affinity == TD_AFFINITY_OFFLOAD;
    free(loan);
    loan_count--;
    return task;
}

static void on_last_step(td_countdown_t *steps)
{
    td_loan_t *loan = TD_CONTAINER(steps, td_loan_t, steps);
    td_task_t *task = loan->task;
    /* With these codes the kernel has not started, so it can still run here. */
    bool is_returned = task->result == TD_ERR_RETURNED;
    bool is_untouched =
        is_returned || task->result == TD_ERR_NO_MEMORY || task->result == TD_ERR_NO_IMAGE;
    if (td_is_tracing()) {
        td_trace_link(is_untouched ? TD_LINK_RETURN : TD_LINK_RESULT, loan->rank, loan->result_sent,
                      task->uid.serial, loan->result_bytes);
    }
    if (task->result == TD_OK) {
        task->result = td_parcels_unpack(task->data, loan->rank, loan->parcels);
    } else {
        td_parcels_cancel(task->data);
    }
    end_loan(loan);
    if (is_untouched) {
        task->result = TD_OK;
        task->failed_on_rank = -1;
        task->stay = is_returned ? task->stay : TD_STAY_ASKED;
        task->returns += is_returned;
        td_counters.sent -= is_returned;
        td_counters.returned += is_returned;
        td_balancer_take_back(task);
    } else {
        td_balancer_finish_lent(task);
    }
}

static bool is_scattering(void)
{
    return td_config.policy == TD_POLICY_SCATTER;
}

static void try_to_offer(td_loan_t *loan)
{
    const td_task_t *task = loan->task;
    peer_t *peer = &peers[loan->rank];
    if ((is_scattering() && peer->rest < LONGEST_REST && td_now() < peer->rest_until) ||
        !td_parcels_pack(task->data, task->kernel->module->variables, loan->rank, loan->parcels)) {
        td_list_append(&delayed, &loan->link);
        return;
    }
    td_list_append(&peer->offered, &loan->link);
    td_writer_t *tail = td_channel_post(
        loan->rank, (td_record_t){TD_RECORD_OFFER, task->uid.serial, loan->own_backlog});
    loan->inline_bytes = td_wire_put_offer(tail, td_kernel_id(task->kernel), task, loan->parcels,
                                           loan->terms, td_dock_of(loan->rank) != NULL);
    loan->offered_at = td_now();
    td_stamp_put(tail, task->created);
    td_stamp_put(tail, loan->offered_at);
}

bool td_lender_progress(void)
{
    post_ended_inputs();
    td_link_t batch = TD_LIST_EMPTY(batch);
    td_list_splice(&batch, &delayed);
    for (td_link_t *link = NULL; (link = td_list_pop(&batch)) != NULL;) {
        try_to_offer(TD_CONTAINER(link, td_loan_t, link));
    }
    return !td_list_is_empty(&delayed);
}

static void start_loan(td_task_t *task, int rank, uint64_t own_backlog, td_terms_t terms)
{
    task->uid.rank = td_job.rank;
    size_t buffers = task->data->count.buffers;
    td_loan_t *loan =
        td_allocate(sizeof *loan + buffers * (sizeof *loan->parcels + sizeof(char *)));
    *loan = (td_loan_t){.task = task,
                        .rank = rank,
                        .steps = {1, on_last_step},
                        .own_backlog = own_backlog,
                        .terms = terms,
                        .docked = (char **)(loan->parcels + buffers)};
    peers[rank].unanswered++;
    peers[rank].loans++;
    peers[rank].offload_loans += task->affinity == TD_AFFINITY_OFFLOAD;
    loan_count++;
    try_to_offer(loan);
}

static bool offer(int rank, td_loan_kind_t kind, uint64_t own_backlog)
{
    td_task_t *task = td_balancer_lend(kind, rank);
    if (task != NULL) {
        start_loan(task, rank, own_backlog, (td_terms_t){0});
    }
    return task != NULL;
}

bool td_lender_offer_under(const td_deal_t *deal, td_candidate_t *candidate_p)
{
    td_task_t *task = td_balancer_lend_under(deal, peers[deal->rank].has_accelerator, candidate_p);
    if (task != NULL) {
        start_loan(task, deal->rank, 0, td_deal_terms(deal, *candidate_p));
    }
    return task != NULL;
}

static int draw_rank(const td_task_t *task)
{
    int candidates[td_job.ranks], count = 0;
    for (int rank = 0; rank < td_job.ranks; rank++) {
        if (rank != td_job.rank &&
            (task->affinity != TD_AFFINITY_OFFLOAD || peers[rank].has_accelerator)) {
            candidates[count++] = rank;
        }
    }
    return count == 0 ? TD_NO_RANK
                      : candidates[td_policy_draw(td_config.scatter_seed, td_job.rank,
                                                  task->uid.serial, TD_DRAW_RANK, count)];
}

void td_lender_scatter(void)
{
    td_task_t *task = NULL;
    while (loan_count < MOST_SCATTERED &&
           (task = td_balancer_lend(TD_LEND_SCATTERED, TD_NO_RANK)) != NULL) {
        int rank = draw_rank(task);
        if (rank != TD_NO_RANK) {
            start_loan(task, rank, TD_MUST_MOVE, (td_terms_t){0});
        } else {
            td_balancer_take_back(task);
        }
    }
}

bool td_lender_offer(int rank, uint64_t own_backlog)
{
    return offer(rank, peers[rank].has_accelerator ? TD_LEND_ANY : TD_LEND_NO_OFFLOAD, own_backlog);
}

/* The rank with an accelerator that has the fewest of our tasks and room for more, or -1. */
static int find_accelerator(const td_load_t *loads)
{
    int best = -1;
    td_time_t now = td_now();
    for (int step = 1; step < td_job.ranks; step++) {
        int rank = (td_job.rank + step) % td_job.ranks;
        const peer_t *peer = &peers[rank];
        if (peer->has_accelerator && now >= peer->rest_until && peer->loans < loads[rank].window &&
            (best < 0 || peer->loans < peers[best].loans)) {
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

void td_lender_set_seats(const int *cpu_seats)
{
    size_t size = td_job.ranks * sizeof *cpu_seats;
    seats = memcpy(td_allocate(size), cpu_seats, size);
}

static bool has_free_seat(int rank, td_affinity_t affinity)
{
    const peer_t *peer = &peers[rank];
    bool is_free = affinity == TD_AFFINITY_CPU
                       ? (int64_t)peer->loans - peer->offload_loans < seats[rank]
                       : peer->has_accelerator && peer->offload_loans < td_job.accelerators[rank];
    return is_free && rank != td_job.rank && td_now() >= peer->rest_until;
}

/* One task each in turn. */
static bool fill_seats(td_affinity_t affinity)
{
    for (int rank = 0, full = 0; full < td_job.ranks; rank = (rank + 1) % td_job.ranks) {
        full = has_free_seat(rank, affinity) ? 0 : full + 1;
        if (full == 0) {
            td_task_t *task = td_balancer_lend_oldest(affinity);
            if (task == NULL) {
                return true;
            }
            start_loan(task, rank, TD_MUST_MOVE, (td_terms_t){0});
        }
    }
    return false;
}

bool td_lender_fill_seats(void)
{
    bool has_free_cpu = fill_seats(TD_AFFINITY_CPU);
    return fill_seats(TD_AFFINITY_OFFLOAD) || has_free_cpu;
}

static void start_remote_run(int rank, td_loan_t *loan, td_reader_t *tail)
{
    td_loan_send_inputs(loan, tail);
    td_list_append(&peers[rank].accepted, &loan->link);
    peers[rank].rest = 0;
    td_counters.sent++;
    td_counters.bytes_sent += loan->inline_bytes;
}

static void rest_until(int rank, td_time_t until)
{
    if (td_broker_agent() != NULL && until != peers[rank].rest_until) {
        td_agent_rest(td_broker_agent(), rank, until);
    }
    peers[rank].rest_until = until;
}

static void take_back(peer_t *peer, td_loan_t *loan, uint64_t refusal)
{
    td_counters.refused_for_memory += refusal == TD_REFUSED_MEMORY;
    td_counters.refused_for_code += refusal == TD_REFUSED_CODE;
    td_parcels_cancel(loan->task->data);
    loan->task->was_refused |= refusal != TD_REFUSED_BUSY;
    bool needs_rest =
        refusal == TD_REFUSED_CODE || (refusal == TD_REFUSED_MEMORY && !is_scattering());
    if (needs_rest && td_now() >= peer->rest_until) {
        peer->rest = peer->rest < LONGEST_REST / 2 ? 2 * peer->rest + FIRST_REST : LONGEST_REST;
        rest_until(loan->rank, td_now() + peer->rest);
    }
    /* A stranded task waits out a passing refusal, but not a lasting one. */
    bool is_stranded = loan->task->affinity == TD_AFFINITY_OFFLOAD && !loan->task->fits_accelerator;
    if (is_stranded && peer->rest == LONGEST_REST && td_list_is_empty(&peer->accepted)) {
        if (refusal == TD_REFUSED_CODE) {
            peer->has_accelerator = false;
            tell_of_accelerators();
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
    if (time == NULL) {
        td_channel_reject(loan->rank, "a cut-off result");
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

static void take_result(int rank, td_loan_t *loan, uint64_t code, td_reader_t *tail)
{
    if (code >= TD_STATUS_COUNT) {
        td_channel_reject(rank, "an unknown return code");
    }
    loan->task->result = (td_status_t)code;
    loan->result_sent = td_stamp_get(rank, tail);
    if (code == TD_OK) {
        learn_time(loan, tail);
        td_loan_receive_outputs(loan, tail);
        rest_until(rank, 0); /* the task's memory is about to be free */
    } else {
        loan->task->failed_on_rank = rank;
    }
    td_countdown_step(&loan->steps);
}

static td_loan_t *take_loan(int rank, td_link_t *loans, uint64_t serial)
{
    TD_LIST_FOR_EACH (link, loans) {
        td_loan_t *loan = TD_CONTAINER(link, td_loan_t, link);
        if (loan->task->uid.serial == serial) {
            td_list_remove(link);
            return loan;
        }
    }
    td_channel_reject(rank, "a record for a task that it does not have");
}

void td_lender_handle(int rank, const td_record_t *record, td_reader_t *tail)
{
    peer_t *peer = &peers[rank];
    if (record->kind == TD_RECORD_RESULT) {
        take_result(rank, take_loan(rank, &peer->accepted, record->subject), record->value, tail);
        return;
    }
    td_loan_t *loan = take_loan(rank, &peer->offered, record->subject);
    peer->unanswered--;
    if (loan->terms.time > 0) {
        td_agent_answered(td_broker_agent(), rank, loan->terms, td_now() - loan->offered_at);
    }
    if (record->kind == TD_RECORD_ACCEPT) {
        start_remote_run(rank, loan, tail);
    } else {
        take_back(peer, loan, record->value);
    }
}

uint64_t td_lender_unanswered(int rank)
{
    return peers[rank].unanswered;
}

td_time_t td_lender_rest_until(int rank)
{
    return peers[rank].rest_until;
}

bool td_lender_is_idle(void)
{
    return loan_count == 0;
}
