#include "balancer/pings.h"

#include "job/job.h"

#include <stdlib.h>

#define NEXT_PING (8 * TD_MILLISECOND)

/* A ping's bytes are zeros that nothing has written, and all land in the same memory, which nothing
 * reads. It would otherwise measure page faults. */
static struct {
    td_link_estimator_t *estimators; /* by rank */
    char *zeros, *sink;
    size_t under_way;
    td_time_t answered_at;
    bool are_ending;
    void (*on_measured)(int rank, td_link_speed_t speed);
} pings;

typedef struct {
    td_countdown_t steps;
    int rank;
    size_t size;
    td_ping_t direction;
} arrival_t;

void td_pings_open(void (*on_measured)(int rank, td_link_speed_t speed))
{
    pings.estimators = td_allocate_zeroed(td_job.ranks, sizeof *pings.estimators);
    pings.zeros = td_allocate_zeroed(1, TD_LARGEST_PING);
    pings.sink = td_allocate(TD_LARGEST_PING);
    pings.on_measured = on_measured;
}

/* The last answers may still be leaving, so the zeros stay. */
void td_pings_close(void)
{
    free(pings.estimators);
}

static void post(int rank, size_t size, td_ping_t direction)
{
    static td_countdown_t never = {1, NULL};
    td_channel_post(rank, (td_record_t){TD_RECORD_PING, size, direction});
    td_channel_send(rank, TD_STREAM_PINGS, pings.zeros, size, &never);
}

static void ping_if_due(int rank)
{
    if (td_link_estimator_starts_ping(&pings.estimators[rank], td_now())) {
        pings.under_way++;
        post(rank, pings.estimators[rank].size, TD_PING_CALL);
    }
}

bool td_pings_allow(int rank, size_t bytes)
{
    if (td_job_endpoint(rank) != NULL) {
        return true;
    }
    bool is_allowed = td_link_estimator_allows(&pings.estimators[rank], bytes);
    ping_if_due(rank);
    return is_allowed;
}

td_link_speed_t td_pings_speed(int rank)
{
    return pings.estimators[rank].speed;
}

static void on_arrival(td_countdown_t *steps)
{
    arrival_t arrival = *TD_CONTAINER(steps, arrival_t, steps);
    free(steps);
    if (arrival.direction == TD_PING_CALL) {
        pings.answered_at = td_now();
        post(arrival.rank, arrival.size, TD_PING_ANSWER);
        return;
    }
    pings.under_way--;
    td_link_estimator_end_ping(&pings.estimators[arrival.rank], td_now());
    pings.on_measured(arrival.rank, td_pings_speed(arrival.rank));
    if (!pings.are_ending) {
        ping_if_due(arrival.rank);
    }
}

void td_pings_handle(int rank, const td_record_t *record)
{
    if (record->value == TD_PING_ANSWER && !pings.estimators[rank].is_pinging) {
        td_channel_reject(rank, "an answer to no ping");
    }
    arrival_t *arrival = td_allocate(sizeof *arrival);
    *arrival = (arrival_t){{1, on_arrival}, rank, record->subject, (td_ping_t)record->value};
    td_channel_receive(rank, TD_STREAM_PINGS, pings.sink, arrival->size, &arrival->steps);
    td_countdown_step(&arrival->steps);
}

bool td_pings_are_due(td_time_t now)
{
    return pings.under_way > 0 || now - pings.answered_at < NEXT_PING;
}

bool td_pings_end(void)
{
    pings.are_ending = true;
    return pings.under_way == 0;
}
