/* When a simulated rank's progress thread wakes, and what its messages cost it. */
#include "network.h"

#include <search.h>
#include <stdlib.h>

enum { HEADER_BYTES = 64, RECORD_BYTES = 16, LARGEST_INLINE = 16 << 10 };

/* The runtime's naps double from these. */
#define FIRST_NAP (250 * TD_MICROSECOND)
#define FIRST_NAP_IN_TRANSFER (50 * TD_MICROSECOND)

static int compare_recipients(const void *left, const void *right)
{
    return ((const sim_message_t *)left)->to - ((const sim_message_t *)right)->to;
}

void sim_progress_post(sim_rank_t *rank, int to, sim_record_t record, size_t bytes)
{
    sim_message_t *fresh = td_allocate(sizeof *fresh), *message = fresh;
    *fresh = (sim_message_t){
        .from = rank->self, .to = to, .is_bulk = bytes > LARGEST_INLINE, .bytes = HEADER_BYTES};
    if (!fresh->is_bulk) {
        void **node = (void **)tsearch(fresh, &rank->outbox_by_rank, compare_recipients);
        if (node == NULL) {
            td_fatal("out of memory: cannot post a message");
        }
        message = *node;
    }
    message->bytes += RECORD_BYTES + bytes;
    TD_ARRAY_PUSH(&message->records, record);
    if (message == fresh) {
        td_list_append(&rank->outbox, &fresh->link);
    } else {
        free(fresh);
    }
}

static void spend_time_on(sim_rank_t *rank, const sim_message_t *message)
{
    rank->free_at +=
        rank->machine.message_time + (td_time_t)message->records.count * rank->machine.record_time;
    rank->moved_at = rank->free_at;
}

static void read_inbox(sim_rank_t *rank)
{
    for (td_link_t *link = NULL; (link = td_list_pop(&rank->inbox)) != NULL;) {
        sim_message_t *message = TD_CONTAINER(link, sim_message_t, link);
        spend_time_on(rank, message);
        if (!message->is_bulk) {
            td_agent_hear(rank->agent, message->from, message->outlook, rank->now);
        }
        for (size_t i = 0; i < message->records.count; i++) {
            sim_loans_read(rank, message->from, message->records.items[i]);
        }
        free(message->records.items);
        free(message);
    }
}

static bool is_control(const sim_message_t *message)
{
    for (size_t i = 0; i < message->records.count; i++) {
        if (message->records.items[i].kind >= SIM_OFFER) {
            return false;
        }
    }
    return true;
}

static void flush(sim_rank_t *rank)
{
    td_forecast_t own = sim_executor_forecast(rank);
    for (td_link_t *link = NULL; (link = td_list_pop(&rank->outbox)) != NULL;) {
        sim_message_t *message = TD_CONTAINER(link, sim_message_t, link);
        if (!message->is_bulk) {
            tdelete(message, &rank->outbox_by_rank, compare_recipients);
            message->outlook = td_agent_tell(rank->agent, message->to, own, rank->now);
        }
        spend_time_on(rank, message);
        message->leaves_at = rank->tally.sent_at = rank->free_at;
        rank->tally.control += is_control(message);
        sim_network_send(message);
    }
}

static void step(sim_rank_t *rank)
{
    rank->free_at = rank->now + rank->machine.record_time;
    read_inbox(rank);
    sim_loans_send_results(rank);
    sim_executor_advance(rank);
    td_actions_t actions = sim_loans_actions(rank);
    rank->due = td_agent_step(rank->agent, sim_executor_forecast(rank), rank->now, &actions);
    rank->count_at_step = sim_executor_count(rank);
    flush(rank);
}

static void wake_by(sim_rank_t *rank, td_time_t time)
{
    rank->due = sim_earlier(rank->due, time);
}

td_time_t sim_rank_advance(sim_rank_t *rank, td_time_t now)
{
    rank->now = now;
    sim_executor_advance(rank);
    td_time_t count = sim_executor_count(rank), before = rank->count_at_step;
    if (rank->finished.count > 0 ||
        (count != before && (count >= 2 * before || 2 * count <= before))) {
        wake_by(rank, now + rank->machine.wake_time);
    }
    if (sim_later(rank->due, rank->free_at) <= now) {
        step(rank);
    }
    return sim_earlier(sim_executor_advance(rank), sim_later(rank->due, rank->free_at));
}

/* Computed when a message comes, so that polls in vain cost the simulation nothing. */
static td_time_t next_poll(const sim_rank_t *rank, td_time_t now)
{
    td_time_t poll = rank->free_at, longest = rank->machine.longest_nap;
    td_time_t first = rank->arriving.count > 0 ? FIRST_NAP_IN_TRANSFER : FIRST_NAP;
    while (poll < now) {
        td_time_t nap = first + poll - rank->moved_at;
        poll += nap < longest ? nap : (now - poll + longest - 1) / longest * longest;
    }
    return poll;
}

void sim_rank_deliver(sim_rank_t *rank, sim_message_t *message, td_time_t now)
{
    td_list_append(&rank->inbox, &message->link);
    bool polls = rank->machine.longest_nap > 0 || now <= rank->free_at;
    wake_by(rank, polls ? next_poll(rank, now) : now + rank->machine.wake_time);
}
