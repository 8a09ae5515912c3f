#include "transport/links.h"

#include "support/log.h"
#include "transport/broker.h"
#include "transport/job.h"

#include <stdlib.h>

static td_gauge_t *gauges; /* by rank */

void td_links_open(void)
{
    gauges = td_allocate_zeroed(td_job.ranks, sizeof *gauges);
}

void td_links_close(void)
{
    free(gauges);
}

static void post(int rank, size_t size, td_echo_t direction)
{
    td_wire_put_zeros(td_channel_post(rank, (td_record_t){TD_RECORD_ECHO, size, direction}), size);
}

static void echo_if_due(int rank)
{
    if (td_gauge_starts_echo(&gauges[rank], td_now())) {
        post(rank, gauges[rank].size, TD_ECHO_CALL);
    }
}

bool td_links_allow(int rank, size_t bytes)
{
    if (td_job_door(rank) != NULL) {
        return true;
    }
    bool is_allowed = td_gauge_allows(&gauges[rank], bytes);
    echo_if_due(rank);
    return is_allowed;
}

bool td_links_are_ready(int rank)
{
    return td_links_allow(rank, 0);
}

td_link_speed_t td_links_speed(int rank)
{
    return gauges[rank].speed;
}

void td_links_handle(int rank, const td_record_t *record, td_reader_t *tail)
{
    td_gauge_t *gauge = &gauges[rank];
    if (td_wire_get(tail, record->subject) == NULL ||
        (record->value == TD_ECHO_ANSWER && !gauge->is_echoing)) {
        td_channel_reject(rank, "a malformed echo");
    }
    if (record->value == TD_ECHO_CALL) {
        post(rank, record->subject, TD_ECHO_ANSWER);
        return;
    }
    td_gauge_end_echo(gauge, td_now());
    td_agent_gauged(td_broker_agent(), rank, gauge->speed);
    echo_if_due(rank);
}
