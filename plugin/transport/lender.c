#include "transport/lender.h"

#include "balancer/balancer.h"
#include "support/log.h"
#include "task/counters.h"
#include "transport/job.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_REST (1 * TD_MILLISECOND)
#define LONGEST_REST (250 * TD_MILLISECOND)

typedef struct {
    td_link_t link;
    td_task_t *task;
    int rank;
    td_countdown_t steps; /* the result, and each transfer */
} loan_t;

typedef struct {
    td_link_t offered, accepted; /* oldest first, which is how answers and most results come */
    uint64_t unanswered, loans;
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

void td_lender_progress(void)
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
    td_input_set_end_listener(note_ended_input);
}

void td_lender_close(void)
{
    pthread_mutex_lock(&ended_lock);
    own_bell = NULL;
    pthread_mutex_unlock(&ended_lock);
    td_lender_progress();
    free(peers);
}

static td_task_t *end_loan(loan_t *loan)
{
    td_task_t *task = loan->task;
    peers[loan->rank].loans--;
    free(loan);
    loan_count--;
    return task;
}

static void on_last_step(td_countdown_t *steps)
{
    td_task_t *task = end_loan(TD_CONTAINER(steps, loan_t, steps));
    /* With these two codes the kernel has not started, so it can still run here. */
    if (task->result == TD_ERR_NO_MEMORY || task->result == TD_ERR_NO_IMAGE) {
        task->result = TD_OK;
        task->failed_on_rank = -1;
        task->stay = TD_STAY_ASKED;
        td_balancer_take_back(task);
    } else {
        td_balancer_finish_lent(task);
    }
}

static bool offer(int rank, td_loan_kind_t kind, uint64_t own_backlog)
{
    td_task_t *task = td_balancer_lend(kind);
    if (task == NULL) {
        return false;
    }
    task->uid.rank = td_job.rank;
    loan_t *loan = td_allocate(sizeof *loan);
    *loan = (loan_t){.task = task, .rank = rank, .steps = {1, on_last_step}};
    td_list_append(&peers[rank].offered, &loan->link);
    peers[rank].unanswered++;
    peers[rank].loans++;
    loan_count++;
    td_writer_t *tail =
        td_channel_post(rank, (td_record_t){TD_RECORD_OFFER, task->uid.serial, own_backlog});
    td_counters.bytes_sent += td_wire_put_offer(tail, td_kernel_id(task->kernel), task);
    return true;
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

static void send_inputs(int rank, loan_t *loan, td_reader_t *tail)
{
    const td_binding_t *data = loan->task->data;
    const uint8_t *is_wanted = td_wire_get(tail, data->count.buffers);
    if (is_wanted == NULL) {
        td_channel_reject(rank, "a cut-off answer");
    }
    for (size_t i = 0; i < data->count.buffers; i++) {
        const td_buffer_t *buffer = &data->buffers[i];
        if (!is_wanted[i]) {
            continue;
        }
        td_channel_send(rank, TD_STREAM_INPUTS, buffer->host, buffer->size, &loan->steps);
        if (buffer->kind == TD_BUFFER_INPUT) {
            td_input_note_remote_replica(buffer->input, rank);
        }
    }
    td_list_append(&peers[rank].accepted, &loan->link);
    peers[rank].rest = 0;
    td_counters.sent++;
}

static void take_back(peer_t *peer, loan_t *loan, uint64_t refusal)
{
    td_counters.refused_for_memory += refusal == TD_REFUSED_MEMORY;
    td_counters.refused_for_code += refusal == TD_REFUSED_CODE;
    if (refusal != TD_REFUSED_BUSY && td_now() >= peer->rest_until) {
        peer->rest = peer->rest < LONGEST_REST / 2 ? 2 * peer->rest + FIRST_REST : LONGEST_REST;
        peer->rest_until = td_now() + peer->rest;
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
    td_balancer_take_back(end_loan(loan));
}

static void receive_outputs(int rank, loan_t *loan, td_reader_t *tail)
{
    const td_binding_t *data = loan->task->data;
    for (size_t i = 0; i < data->count.pieces; i++) {
        const td_piece_t *piece = &data->pieces[i];
        char *host = data->buffers[piece->begin.buffer].host + piece->begin.offset;
        if (!td_wire_is_inline(piece->size)) {
            td_channel_receive(rank, TD_STREAM_OUTPUTS, host, piece->size, &loan->steps);
            continue;
        }
        const void *content = td_wire_get(tail, piece->size);
        if (content == NULL) {
            td_channel_reject(rank, "a cut-off result");
        }
        memcpy(host, content, piece->size);
        td_counters.bytes_received += piece->size;
    }
}

static void take_result(int rank, loan_t *loan, uint64_t code, td_reader_t *tail)
{
    if (code >= TD_STATUS_COUNT) {
        td_channel_reject(rank, "an unknown return code");
    }
    loan->task->result = (td_status_t)code;
    if (code == TD_OK) {
        receive_outputs(rank, loan, tail);
        peers[rank].rest_until = 0; /* the task's memory is about to be free */
    } else {
        loan->task->failed_on_rank = rank;
    }
    td_countdown_step(&loan->steps);
}

static loan_t *take_loan(int rank, td_link_t *loans, uint64_t serial)
{
    TD_LIST_FOR_EACH (link, loans) {
        loan_t *loan = TD_CONTAINER(link, loan_t, link);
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
    loan_t *loan = take_loan(rank, &peer->offered, record->subject);
    peer->unanswered--;
    if (record->kind == TD_RECORD_ACCEPT) {
        send_inputs(rank, loan, tail);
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
