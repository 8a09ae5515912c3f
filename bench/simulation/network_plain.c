/* A network for the tests, which need no SimGrid. Only a sender's own messages delay each other. */
#include "agenda.h"
#include "network.h"

#include <stdlib.h>

#define LATENCY (2 * TD_MICROSECOND)
#define BYTE_TIME 0.08 /* 100 Gb/s */

/* A policy that never comes to rest fails here, instead of hanging. */
#define LONGEST_ROUND (600 * TD_SECOND)

static sim_rank_t *recipients;
static td_time_t (*sent_until)[2]; /* by sender and is_bulk */

void sim_network_send(sim_message_t *message)
{
    td_time_t duration = 1 + (td_time_t)((double)message->bytes * BYTE_TIME);
    td_time_t *sent = &sent_until[message->from][message->is_bulk];
    *sent = sim_later(*sent, message->leaves_at) + duration;
    sim_agenda_push((sim_event_t){*sent + LATENCY, &recipients[message->to], message});
}

td_time_t sim_network_run(sim_rank_t *ranks, int count, td_time_t start)
{
    recipients = ranks;
    sent_until = td_allocate_zeroed(count, sizeof *sent_until);
    td_time_t now = start;
    while (sim_agenda_next() != TD_NEVER) {
        now = sim_agenda_run_next()->now;
        if (now - start > LONGEST_ROUND) {
            td_fatal("the simulated ranks do not come to rest");
        }
    }
    free(sent_until);
    return now;
}
