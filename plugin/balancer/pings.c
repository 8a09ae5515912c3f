#include "balancer/pings.h"

#include "job/job.h"
#include "support/log.h"

#include <stdlib.h>

static td_link_estimator_t *estimators; /* by rank */

void td_pings_open(void)
{
    estimators = td_allocate_zeroed(td_job.ranks, sizeof *estimators);
}

void td_pings_close(void)
{
    free(estimators);
}

static void post(int rank, size_t size, td_ping_t direction)
{
    td_wire_put_zeros(td_channel_post(rank, (td_record_t){TD_RECORD_PING, size, direction}), size);
}

static void ping_if_due(int rank)
{
    if (td_link_estimator_starts_ping(&estimators[rank], td_now())) {
        post(rank, estimators[rank].size, TD_PING_CALL);
    }
}

bool td_pings_allow(int rank, size_t bytes)
{
    if (td_job_endpoint(rank) != NULL) {
        return true;
    }
    bool is_allowed = td_link_estimator_allows(&estimators[rank], bytes);
    ping_if_due(rank);
    return is_allowed;
}

td_link_speed_t td_pings_speed(int rank)
{
    return estimators[rank].speed;
}

void td_pings_handle(int rank, const td_record_t *record, td_reader_t *tail)
{
    td_link_estimator_t *estimator = &estimators[rank];
    if (td_wire_get(tail, record->subject) == NULL ||
        (record->value == TD_PING_ANSWER && !estimator->is_pinging)) {
        td_channel_reject(rank, "a malformed ping");
    }
    if (record->value == TD_PING_CALL) {
        post(rank, record->subject, TD_PING_ANSWER);
        return;
    }
    td_link_estimator_end_ping(estimator, td_now());
    ping_if_due(rank);
}
