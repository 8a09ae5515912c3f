#include "trace/record.h"

#include "analysis/loop.h"
#include "analysis/stay.h"
#include "data/memory.h"
#include "support/log.h"

#include <string.h>

#define HEAD offsetof(td_event_t, number)
#define WITH(field) (HEAD + sizeof((td_event_t){0}.field))

static const struct {
    size_t size, texts;
} layouts[TD_EVENT_KINDS] = {
    [TD_EVENT_DEVICE] = {WITH(device), 1}, [TD_EVENT_TASK_BEGIN] = {WITH(begin), 1},
    [TD_EVENT_TASK_END] = {WITH(end), 0},  [TD_EVENT_CALL_BEGIN] = {WITH(number), 1},
    [TD_EVENT_CALL_END] = {HEAD, 0},       [TD_EVENT_LINK] = {WITH(link), 0},
    [TD_EVENT_PHASE] = {WITH(number), 1},  [TD_EVENT_SOURCE] = {HEAD, 2},
    [TD_EVENT_SETTING] = {HEAD, 2},        [TD_EVENT_STAY] = {WITH(stay), 3},
    [TD_EVENT_CLOCK] = {WITH(clock), 0},   [TD_EVENT_PROGRESS] = {WITH(progress), 0},
    [TD_EVENT_LOAN] = {WITH(loan), 0},     [TD_EVENT_WHOLE] = {WITH(stay), 3},
    [TD_EVENT_LABEL] = {WITH(number), 1},  [TD_EVENT_RESUME] = {HEAD, 0},
    [TD_EVENT_TIMES] = {WITH(times), 0},   [TD_EVENT_DIAGNOSIS] = {HEAD, 4},
};

char *td_bytes_extend(td_bytes_t *bytes, size_t size)
{
    if (bytes->size + size > bytes->capacity) {
        bytes->capacity = 2 * (bytes->size + size);
        bytes->bytes = td_reallocate(bytes->bytes, bytes->capacity);
    }
    bytes->size += size;
    return bytes->bytes + bytes->size - size;
}

/* Not within a UTF-8 character. */
static size_t cut_length(const char *text)
{
    size_t length = strnlen(text, TD_LONGEST_TRACE_TEXT);
    for (int i = 0; i < 3 && (text[length] & 0xc0) == 0x80; i++) {
        length--;
    }
    return length;
}

void td_record_put(td_bytes_t *records, const td_event_t *event)
{
    size_t lengths[TD_MOST_TRACE_TEXTS], texts = layouts[event->kind].texts;
    size_t at = layouts[event->kind].size, used = at;
    for (size_t i = 0; i < texts; i++) {
        lengths[i] = cut_length(event->texts[i]);
        used += lengths[i] + 1;
    }
    uint16_t size = (used + 7) / 8 * 8;
    char *record = td_bytes_extend(records, size);
    memset(record + size - 8, 0, 8);
    memcpy(record, event, at);
    memcpy(record + offsetof(td_event_t, size), &size, sizeof size);
    for (size_t i = 0; i < texts; i++) {
        memcpy(record + at, event->texts[i], lengths[i]);
        record[at + lengths[i]] = '\0';
        at += lengths[i] + 1;
    }
}

static bool is_time(td_time_t time)
{
    return time >= -TD_LATEST_TIME && time <= TD_LATEST_TIME;
}

static bool are_lengths(const td_time_t *times, size_t count)
{
    bool are_all = true;
    for (size_t i = 0; i < count; i++) {
        are_all &= times[i] >= 0 && is_time(times[i]);
    }
    return are_all;
}

static bool has_valid_fields(const td_event_t *event, int ranks)
{
    bool has_device = event->track.device != TD_NO_DEVICE;
    switch (event->kind) {
    case TD_EVENT_DEVICE:
        return has_device && event->device.kind < TD_DEVICE_KINDS &&
               (event->device.kind == TD_KIND_CPU) == (event->track.device == TD_CPU) &&
               event->device.threads - 1 < TD_MOST_TRACKS;
    case TD_EVENT_TASK_BEGIN:
        return has_device && event->begin.origin >= TD_OWN_RANK && event->begin.origin < ranks &&
               event->begin.stay < TD_STAY_REASONS && is_time(event->begin.created);
    case TD_EVENT_TASK_END:
        return has_device && event->end.threads <= TD_MOST_TRACKS && event->end.held >= 0 &&
               is_time(event->end.held);
    case TD_EVENT_LINK:
        return event->link.kind < TD_LINKS && event->link.from >= 0 && event->link.from < ranks &&
               is_time(event->link.began);
    case TD_EVENT_STAY:
        return event->stay.reason != TD_MAY_MOVE && event->stay.reason < TD_STAY_REASONS;
    case TD_EVENT_WHOLE:
        return event->stay.reason != TD_SLICEABLE && event->stay.reason < TD_WHOLE_ALONE;
    case TD_EVENT_LOAN:
        return event->track.device == TD_CPU && event->loan.borrower >= 0 &&
               event->loan.borrower < ranks && event->loan.length >= 0 &&
               is_time(event->loan.length);
    case TD_EVENT_CLOCK:
        return is_time(event->clock.offset) && is_time(event->clock.error);
    case TD_EVENT_TIMES:
        return are_lengths(event->times, TD_TIME_KINDS);
    default:
        return true;
    }
}

td_status_t td_record_get(const char *record, size_t size, int ranks, td_event_t *event_p)
{
    td_event_t event = {0};
    if (size < HEAD) {
        return TD_ERR_INVALID;
    }
    memcpy(&event, record, HEAD);
    if (event.kind >= TD_EVENT_KINDS || event.size > size ||
        event.size < layouts[event.kind].size) {
        return TD_ERR_INVALID;
    }
    size_t at = layouts[event.kind].size;
    memcpy(&event, record, at);
    for (size_t i = 0; i < layouts[event.kind].texts; i++) {
        size_t length = strnlen(record + at, event.size - at);
        if (length == event.size - at || length > TD_LONGEST_TRACE_TEXT) {
            return TD_ERR_INVALID;
        }
        event.texts[i] = record + at;
        at += length + 1;
    }
    if (!is_time(event.time) || event.track.device < TD_NO_DEVICE ||
        event.track.device >= TD_MAX_DEVICES || event.track.index >= TD_MOST_TRACKS ||
        !has_valid_fields(&event, ranks)) {
        return TD_ERR_INVALID;
    }
    *event_p = event;
    return TD_OK;
}
