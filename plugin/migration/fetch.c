#include "migration/fetch.h"

#include "data/away.h"
#include "data/lock.h"
#include "migration/stamps.h"
#include "support/log.h"
#include "trace/events.h"
#include "transport/channel.h"

#include <stdlib.h>

typedef struct {
    td_countdown_t transfer;
    td_range_t *range;
    int rank;
    td_time_t asked; /* a stamp */
} fetch_t;

static td_bell_t *own_bell;
static atomic_bool is_wanted;

static void note_wanted(void)
{
    is_wanted = true;
    td_bell_ring_one(own_bell);
}

static void set_listener(void (*listener)(void))
{
    td_data_lock();
    td_away_set_listener(listener);
    td_data_unlock();
}

void td_fetch_open(td_bell_t *bell)
{
    own_bell = bell;
    set_listener(note_wanted);
}

void td_fetch_close(void)
{
    set_listener(NULL);
}

static void on_arrival(td_countdown_t *transfer)
{
    fetch_t *fetch = TD_CONTAINER(transfer, fetch_t, transfer);
    td_data_lock();
    if (td_is_tracing()) {
        td_trace_link(TD_LINK_FETCH, fetch->rank, fetch->asked, 0, td_range_size(fetch->range));
    }
    td_away_arrive(fetch->range);
    td_data_unlock();
    free(fetch);
}

void td_fetch_from(int rank)
{
    td_data_lock();
    td_away_fetch_all(rank);
    td_data_unlock();
}

void td_fetch_progress(bool is_leaving)
{
    if (is_leaving && !td_away_is_empty()) {
        td_fetch_from(TD_NO_RANK);
    }
    if (!is_wanted || !atomic_exchange(&is_wanted, false)) {
        return;
    }
    char *bytes = NULL;
    td_data_lock();
    for (td_range_t *range = NULL; (range = td_away_next_wanted(&bytes)) != NULL;) {
        fetch_t *fetch = td_allocate(sizeof *fetch);
        *fetch = (fetch_t){{0, on_arrival}, range, range->away_rank, td_stamp_now()};
        td_channel_post(range->away_rank, (td_record_t){TD_RECORD_FETCH, range->content_id, 0});
        td_channel_receive(range->away_rank, TD_STREAM_FETCHED, bytes, td_range_size(range),
                           &fetch->transfer);
    }
    td_data_unlock();
}

bool td_fetch_is_idle(void)
{
    return td_away_is_empty();
}
