#include "trace/buffer.h"

#include "support/lock.h"

td_eventcount_t td_trace_wakeup;

static td_lock_t lock = TD_BUSY_LOCK(TD_LOCK_LEAF); /* guards what follows */
static td_bytes_t events;
static uint64_t taken_bytes;
static _Atomic uint64_t lost;

static bool put(const td_event_t *event, size_t limit, td_buffer_place_t *place_p)
{
    td_lock(&lock);
    size_t before = events.size;
    if (before < limit) {
        td_record_put(&events, event);
    }
    size_t after = events.size;
    bool is_first = taken_bytes + before == 0;
    if (place_p != NULL) {
        *place_p = (td_buffer_place_t){taken_bytes + before, taken_bytes + after};
    }
    td_unlock(&lock);
    if (is_first || (before < TD_TRACE_FILLING_UP && after >= TD_TRACE_FILLING_UP)) {
        td_eventcount_notify_one(&td_trace_wakeup);
    }
    return after > before;
}

bool td_buffer_offer(const td_event_t *event, td_buffer_place_t *place_p)
{
    bool is_kept = put(event, TD_TRACE_BUFFER_SIZE, place_p);
    if (!is_kept) {
        lost++;
    }
    return is_kept;
}

void td_buffer_add(const td_event_t *event)
{
    put(event, SIZE_MAX, NULL);
}

bool td_buffer_retract(td_buffer_place_t place)
{
    td_lock(&lock);
    bool is_latest = place.begin >= taken_bytes && place.end == taken_bytes + events.size;
    if (is_latest) {
        events.size = place.begin - taken_bytes;
    }
    td_unlock(&lock);
    return is_latest;
}

size_t td_buffer_size(void)
{
    td_lock(&lock);
    size_t size = events.size;
    td_unlock(&lock);
    return size;
}

uint64_t td_buffer_lost(void)
{
    return lost;
}

void td_buffer_take(td_bytes_t *records)
{
    td_bytes_t spare = {.bytes = records->bytes, .capacity = records->capacity};
    td_lock(&lock);
    *records = events;
    taken_bytes += events.size;
    events = spare;
    td_unlock(&lock);
}
