#include "migration/fetch.h"

#include "data/transfers.h"
#include "migration/stamps.h"
#include "trace/events.h"
#include "trace/stall.h"

#include <stdlib.h>
#include <string.h>

/* Parts of one replica. */
typedef struct {
    td_link_t link;
    td_countdown_t steps;
    uint64_t serial;
    int rank;
    td_time_t asked; /* a stamp */
    size_t bytes, count;
    td_transfer_t transfers[];
} fetch_t;

static struct {
    td_link_t unanswered;
    uint64_t last_serial;
} fetches = {.unanswered = TD_LIST_EMPTY(fetches.unanswered)};

static void on_arrival(td_countdown_t *steps)
{
    fetch_t *fetch = TD_CONTAINER(steps, fetch_t, steps);
    if (td_is_tracing()) {
        td_trace_link(TD_LINK_FETCH, fetch->rank, fetch->asked, 0, fetch->bytes);
    }
    td_data_lock();
    for (size_t i = 0; i < fetch->count; i++) {
        td_transfer_end(&fetch->transfers[i], TD_OK);
    }
    td_data_unlock();
    free(fetch);
}

/* The transfers keep their replicas from changing. */
static void ask(const td_transfer_t *transfers, size_t count)
{
    const td_replica_t *source = transfers->from;
    fetch_t *fetch = td_allocate(sizeof *fetch + count * sizeof *transfers);
    *fetch = (fetch_t){.steps = {1, on_arrival},
                       .serial = ++fetches.last_serial,
                       .rank = source->holder.location - TD_FIRST_RANK,
                       .asked = td_stamp_now(),
                       .count = count};
    memcpy(fetch->transfers, transfers, count * sizeof *transfers);
    td_list_append(&fetches.unanswered, &fetch->link);
    td_writer_t *tail =
        td_channel_post(fetch->rank, (td_record_t){TD_RECORD_FETCH, fetch->serial, count});
    td_wire_put(tail, &source->id, sizeof source->id);
    for (size_t i = 0; i < count; i++) {
        td_wire_put(tail, &transfers[i].span, sizeof transfers[i].span);
        fetch->bytes += td_interval_size(transfers[i].span);
    }
}

void td_fetch_progress(void)
{
    td_data_lock();
    td_transfers_t wanted = td_transfers_take_fetches();
    td_notices_t notices = td_sharers_take_notices();
    td_data_unlock();
    for (size_t first = 0, end = 0; first < wanted.count; first = end) {
        while (end < wanted.count && wanted.items[end].from == wanted.items[first].from) {
            end++;
        }
        ask(&wanted.items[first], end - first);
    }
    for (size_t i = 0; i < notices.count; i++) {
        td_notice_t notice = notices.items[i];
        td_record_kind_t kind = notice.shared_version != 0 ? TD_RECORD_SHARE : TD_RECORD_INVALIDATE;
        td_channel_post(notice.rank, (td_record_t){kind, notice.id, notice.shared_version});
    }
    free(wanted.items);
    free(notices.items);
}

static void receive(fetch_t *fetch, td_reader_t *tail)
{
    for (size_t i = 0; i < fetch->count; i++) {
        td_interval_t span = fetch->transfers[i].span;
        size_t size = td_interval_size(span);
        td_channel_get_output(fetch->rank, size <= td_wire_inline_limit(fetch->count) ? tail : NULL,
                              td_replica_address(fetch->transfers[i].to, span.begin), size,
                              &fetch->steps);
    }
    td_countdown_step(&fetch->steps);
}

void td_fetch_handle(int rank, const td_record_t *record, td_reader_t *tail)
{
    if (record->kind == TD_RECORD_EVICTED) {
        td_data_lock();
        td_sharers_note_eviction(rank, record->subject);
        td_data_unlock();
        return;
    }
    TD_LIST_FOR_EACH (link, &fetches.unanswered) {
        fetch_t *fetch = TD_CONTAINER(link, fetch_t, link);
        if (fetch->serial == record->subject && fetch->rank == rank) {
            td_list_remove(link);
            receive(fetch, tail);
            return;
        }
    }
    td_channel_reject(rank, "data that was not asked for");
}

bool td_fetch_is_waiting(void)
{
    return !td_list_is_empty(&fetches.unanswered);
}

void td_fetch_describe(void)
{
    td_stall_list_t list = {"requests for resident results", 0};
    TD_LIST_FOR_EACH (link, &fetches.unanswered) {
        const fetch_t *fetch = TD_CONTAINER(link, fetch_t, link);
        if (td_stall_list_admits(&list)) {
            td_stall_note("transfer: resident results (%zu bytes) wait for rank %d to send them",
                          fetch->bytes, fetch->rank);
        }
    }
    td_stall_list_end(list);
}
