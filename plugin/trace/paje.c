#include "trace/paje.h"

#include "support/array.h"
#include "task/counters.h"
#include "trace/line.h"
#include "trace/values.h"

#include <stdlib.h>

typedef struct {
    td_time_t latest;
    uint16_t threads; /* of the open task */
    bool is_in_task, is_in_call;
} track_t;

/* A device's executors, or a rank's other threads. */
typedef struct {
    TD_ARRAY(track_t) tracks;
    td_device_kind_t kind;
    uint32_t threads; /* 0 until a device is described */
    td_time_t latest;
} group_t;

typedef struct {
    TD_ARRAY(group_t) groups;         /* from TD_NO_DEVICE on */
    td_time_t latest[TD_EVENT_KINDS]; /* of its own container's entities */
    uint64_t lost;
    bool is_done;
} rank_t;

struct td_paje {
    td_paje_sink_t *sink;
    TD_ARRAY(rank_t) ranks;
    td_values_t kernels, copies, calls;
    uint64_t links;
    td_time_t latest, last_written;
    td_line_t line;
};

/* Whom an event is about. */
typedef struct {
    int rank;
    td_track_t track;
} place_t;

static const char *const kind_names[TD_DEVICE_KINDS] = {"cpu", "gpu", "emulated"};

static td_line_t *start(td_paje_t *paje, td_paje_line_t kind, td_time_t time)
{
    paje->last_written = time;
    paje->latest = time > paje->latest ? time : paje->latest;
    td_line_add_number(&paje->line, kind);
    td_line_seconds(&paje->line, time);
    return &paje->line;
}

static void finish(td_paje_t *paje)
{
    td_line_add(&paje->line, "\n");
    paje->sink(paje->line.text, paje->line.size);
    paje->line.size = 0;
}

/* A correction of a rank's clock can turn time back a little. */
static td_time_t in_order(td_time_t *latest_p, td_time_t time)
{
    *latest_p = time > *latest_p ? time : *latest_p;
    return *latest_p;
}

static td_time_t not_after(td_time_t time, td_time_t limit)
{
    return time < 0 ? 0 : time < limit ? time : limit;
}

/* ---- Containers ---- */

static void put_rank(td_line_t *line, int rank)
{
    td_line_word(line, "r");
    td_line_add_number(line, rank);
}

static void put_group(td_line_t *line, place_t place)
{
    put_rank(line, place.rank);
    if (place.track.device != TD_NO_DEVICE) {
        td_line_add(line, "d");
        td_line_add_number(line, place.track.device);
    }
}

static void put_track(td_line_t *line, place_t place)
{
    put_group(line, place);
    td_line_add(line, "t");
    td_line_add_number(line, place.track.index);
}

/* Leaves the quotes open. */
static void put_group_name(td_line_t *line, place_t place, const group_t *group)
{
    td_line_word(line, "\"rank");
    td_line_number(line, place.rank);
    if (place.track.device != TD_NO_DEVICE) {
        td_line_word(line, kind_names[group->kind]);
    }
    if (place.track.device >= TD_FIRST_ACCELERATOR) {
        td_line_number(line, place.track.device - TD_FIRST_ACCELERATOR);
    }
}

static group_t *group_at(td_paje_t *paje, place_t place)
{
    rank_t *rank = &paje->ranks.items[place.rank];
    size_t index = place.track.device - TD_NO_DEVICE;
    while (rank->groups.count <= index) {
        TD_ARRAY_PUSH(&rank->groups, (group_t){0});
    }
    return &rank->groups.items[index];
}

/* Creates it at its first use. NULL on a device that has not been described. */
static track_t *track_at(td_paje_t *paje, place_t place)
{
    group_t *group = group_at(paje, place);
    bool is_executor = place.track.device != TD_NO_DEVICE;
    if (is_executor && group->threads == 0) {
        return NULL;
    }
    while (group->tracks.count <= place.track.index) {
        place_t next = {place.rank, {place.track.device, group->tracks.count}};
        td_line_t *line = start(paje, TD_PAJE_TRACK, 0);
        put_track(line, next);
        td_line_word(line, is_executor ? "E" : "T");
        put_group(line, next);
        put_group_name(line, next, group);
        td_line_word(line, is_executor ? "executor" : "thread");
        td_line_number(line, next.track.index);
        td_line_add(line, "\"");
        finish(paje);
        TD_ARRAY_PUSH(&group->tracks, (track_t){0});
    }
    return &group->tracks.items[place.track.index];
}

static void describe_device(td_paje_t *paje, place_t place, const td_event_t *event)
{
    group_t *group = group_at(paje, place);
    if (group->threads == 0) {
        group->kind = event->device.kind;
        td_line_t *line = start(paje, TD_PAJE_DEVICE, 0);
        put_group(line, place);
        td_line_word(line, "D");
        put_rank(line, place.rank);
        put_group_name(line, place, group);
        td_line_add(line, "\"");
        td_line_word(line, kind_names[group->kind]);
        td_line_number(line, event->device.threads);
        td_line_millionths(line, event->device.speed);
        td_line_text(line, event->texts[0]);
        finish(paje);
    } else if (group->threads != event->device.threads) {
        td_line_t *line = start(paje, TD_PAJE_RESIZE, in_order(&group->latest, event->time));
        td_line_word(line, "Re");
        put_group(line, place);
        td_line_word(line, "threads");
        td_line_number(line, event->device.threads);
        finish(paje);
    }
    group->threads = event->device.threads;
    track_at(paje, place);
}

/* ---- States ---- */

static const char *color_of(char type, size_t number)
{
    static const char *const kernels[] = {
        "0.27 0.47 0.67", "0.13 0.53 0.20", "0.80 0.73 0.27", "0.40 0.80 0.93",
        "0.67 0.20 0.47", "0.00 0.60 0.53", "0.60 0.60 0.20", "0.53 0.40 0.80",
    };
    return type == 'K'   ? kernels[number % (sizeof kernels / sizeof *kernels)]
           : type == 'Y' ? "0.93 0.47 0.20"
                         : "0.80 0.20 0.07";
}

/* Aliases and names must not collide, and no name has a comma. */
static void put_value(td_line_t *line, char type, size_t number)
{
    td_line_word(line, (char[]){type, ',', '\0'});
    td_line_add_number(line, number);
}

/* Starts the line that pushes the named state. */
static td_line_t *push(td_paje_t *paje, place_t place, char type, const char *name, td_time_t time)
{
    td_values_t *values = type == 'K' ? &paje->kernels : type == 'Y' ? &paje->copies : &paje->calls;
    td_named_value_t *value = td_values_find(values, *name != '\0' ? name : "-");
    td_line_t *line = &paje->line;
    if (!value->is_defined) {
        value->is_defined = true;
        td_line_add_number(line, TD_PAJE_VALUE);
        put_value(line, type, value->number);
        td_line_word(line, (char[]){type, '\0'});
        td_line_text(line, name);
        td_line_text(line, color_of(type, value->number));
        finish(paje);
    }
    start(paje, type == 'K' ? TD_PAJE_PUSH_KERNEL : TD_PAJE_PUSH_CALL, time);
    td_line_word(line, (char[]){type, '\0'});
    put_track(line, place);
    put_value(line, type, value->number);
    return line;
}

static void end_call(td_paje_t *paje, place_t place, track_t *track, td_time_t time)
{
    if (track->is_in_call) {
        td_line_t *line = start(paje, TD_PAJE_POP_CALL, in_order(&track->latest, time));
        td_line_word(line, place.track.device != TD_NO_DEVICE ? "Y" : "C");
        put_track(line, place);
        finish(paje);
    }
    track->is_in_call = false;
}

static void end_task(td_paje_t *paje, place_t place, track_t *track, td_time_t time, td_time_t held)
{
    end_call(paje, place, track, time);
    if (track->is_in_task) {
        td_line_t *line = start(paje, TD_PAJE_POP_KERNEL, in_order(&track->latest, time));
        td_line_word(line, "K");
        put_track(line, place);
        td_line_number(line, track->threads > 0 ? track->threads : 1);
        td_line_seconds(line, held);
        finish(paje);
    }
    track->is_in_task = false;
}

static const char *stay_of(const td_event_t *event)
{
    if (event->begin.stay == TD_MAY_MOVE) {
        return "-";
    }
    /* The lender pins a task that is refused for good as if the program had asked. */
    bool is_refused = event->begin.stay == TD_STAY_ASKED && event->begin.was_refused;
    return is_refused ? "refused" : td_stay_texts[event->begin.stay].keyword;
}

static void begin_task(td_paje_t *paje, place_t place, track_t *track, const td_event_t *event)
{
    end_task(paje, place, track, event->time, 0);
    td_time_t time = in_order(&track->latest, event->time);
    track->threads = event->begin.threads;
    track->is_in_task = true;
    td_line_t *line = push(paje, place, 'K', event->texts[0], time);
    td_line_number(line, event->begin.origin == TD_OWN_RANK ? place.rank : event->begin.origin);
    td_line_number(line, event->begin.serial);
    td_line_seconds(line, not_after(event->begin.created, time));
    td_line_number(line, event->begin.trips);
    td_line_word(line, stay_of(event));
    td_line_number(line, track->threads > 0 ? track->threads : 1);
    finish(paje);
}

static void change_state(td_paje_t *paje, place_t place, const td_event_t *event)
{
    track_t *track = track_at(paje, place);
    if (track == NULL) {
        return;
    }
    if (event->kind == TD_EVENT_TASK_BEGIN) {
        begin_task(paje, place, track, event);
    } else if (event->kind == TD_EVENT_TASK_END) {
        track->threads = event->end.threads;
        end_task(paje, place, track, event->time, event->end.held);
    } else {
        end_call(paje, place, track, event->time);
    }
    if (event->kind == TD_EVENT_CALL_BEGIN) {
        track->is_in_call = true;
        td_line_number(push(paje, place, place.track.device != TD_NO_DEVICE ? 'Y' : 'C',
                            event->texts[0], in_order(&track->latest, event->time)),
                       event->number);
        finish(paje);
    }
}

/* A task that is still running gets no end, since how long it holds its device is unknown. */
static void end_calls(td_paje_t *paje, int rank, td_time_t time)
{
    place_t place = {rank, {TD_NO_DEVICE, 0}};
    group_t *group = group_at(paje, place);
    for (size_t i = 0; i < group->tracks.count; i++) {
        place.track.index = i;
        end_call(paje, place, &group->tracks.items[i], time);
    }
}

/* ---- Links and events ---- */

/* Both ends at once, since pj_dump refuses a trace with half a link. */
static void add_link(td_paje_t *paje, int rank, const td_event_t *event)
{
    static const char *const names[TD_LINKS] = {"task", "return", "result", "fetch"};
    td_time_t end = in_order(&paje->ranks.items[rank].latest[event->kind], event->time);
    td_line_t *line = &paje->line;
    for (int is_end = 0; is_end <= 1; is_end++) {
        td_line_add(line, is_end ? "\n" : "");
        start(paje, is_end ? TD_PAJE_END_LINK : TD_PAJE_START_LINK,
              is_end ? end : not_after(event->link.began, end));
        td_line_word(line, event->link.kind <= TD_LINK_RETURN ? "M" : "X");
        put_rank(line, rank);
        td_line_word(line, names[event->link.kind]);
        put_rank(line, is_end ? rank : event->link.from);
        td_line_number(line, paje->links);
    }
    td_line_number(line, event->link.serial);
    td_line_number(line, event->link.bytes);
    finish(paje);
    paje->links++;
}

static td_line_t *start_on_rank(td_paje_t *paje, td_paje_line_t kind, const char *type, int rank,
                                const td_event_t *event)
{
    td_line_t *line =
        start(paje, kind, in_order(&paje->ranks.items[rank].latest[event->kind], event->time));
    td_line_word(line, type);
    put_rank(line, rank);
    return line;
}

static void add_pair(td_paje_t *paje, td_paje_line_t kind, const char *type,
                     const td_event_t *event)
{
    td_line_t *line = start(paje, kind, 0);
    td_line_word(line, type);
    td_line_word(line, "j");
    td_line_text(line, event->texts[0]);
    td_line_text(line, event->texts[1]);
    finish(paje);
}

static void add_source(td_paje_t *paje, const td_event_t *event)
{
    td_named_value_t *kernel = td_values_find(&paje->kernels, event->texts[0]);
    if (!kernel->has_source) {
        kernel->has_source = true;
        add_pair(paje, TD_PAJE_SOURCE, "So", event);
    }
}

static void add_phase(td_paje_t *paje, int rank, const td_event_t *event)
{
    td_line_t *line = start_on_rank(paje, TD_PAJE_PHASE, "Ph", rank, event);
    td_line_text(line, event->texts[0]);
    td_line_number(line, event->number);
    finish(paje);
}

static void add_stay(td_paje_t *paje, int rank, const td_event_t *event)
{
    const td_stay_text_t *reason = &td_stay_texts[event->stay.reason];
    td_line_t *line = start_on_rank(paje, TD_PAJE_STAY, "St", rank, event);
    td_line_text(line, event->texts[0]);
    td_line_word(line, reason->keyword);
    td_line_number(line, event->stay.tasks);
    td_line_text(line, reason->cause);
    td_line_text(line, event->texts[1]);
    td_line_text(line, reason->remedy);
    td_line_text(line, event->texts[2]);
    finish(paje);
}

static void add_clock(td_paje_t *paje, int rank, const td_event_t *event)
{
    td_line_t *line = start_on_rank(paje, TD_PAJE_CLOCK, "Cl", rank, event);
    td_line_word(line, "aligned");
    td_line_seconds(line, event->clock.offset);
    td_line_seconds(line, event->clock.error);
    finish(paje);
}

static void add_progress(td_paje_t *paje, int rank, const td_event_t *event)
{
    paje->ranks.items[rank].lost = event->progress.lost;
    paje->ranks.items[rank].is_done = event->progress.is_done;
    if (event->progress.is_done) {
        end_calls(paje, rank, event->time);
    }
    td_line_t *line = start_on_rank(paje, TD_PAJE_PROGRESS, "Pr", rank, event);
    td_line_word(line, event->progress.is_done ? "done" : "running");
    for (size_t i = 0; i < TD_PROGRESS_TOTALS; i++) {
        td_line_number(line, event->progress.totals[i]);
    }
    td_line_number(line, event->progress.lost);
    finish(paje);
}

static void add_event(td_paje_t *paje, int rank, const td_event_t *event)
{
    switch (event->kind) {
    case TD_EVENT_DEVICE:
        describe_device(paje, (place_t){rank, {event->track.device, 0}}, event);
        break;
    case TD_EVENT_LINK:
        add_link(paje, rank, event);
        break;
    case TD_EVENT_PHASE:
        add_phase(paje, rank, event);
        break;
    case TD_EVENT_SOURCE:
        add_source(paje, event);
        break;
    case TD_EVENT_SETTING:
        add_pair(paje, TD_PAJE_SETTING, "Se", event);
        break;
    case TD_EVENT_STAY:
        add_stay(paje, rank, event);
        break;
    case TD_EVENT_CLOCK:
        add_clock(paje, rank, event);
        break;
    case TD_EVENT_PROGRESS:
        add_progress(paje, rank, event);
        break;
    default:
        change_state(paje, (place_t){rank, event->track}, event);
    }
}

/* ---- The trace ---- */

td_paje_t *td_paje_create(td_paje_sink_t *sink)
{
    td_paje_t *paje = td_allocate_zeroed(1, sizeof *paje);
    paje->sink = sink;
    td_schema_write(sink);
    td_line_t *line = start(paje, TD_PAJE_JOB, 0);
    td_line_word(line, "j J 0 \"targetDART\"");
    td_line_number(line, TD_TRACE_VERSION);
    finish(paje);
    return paje;
}

void td_paje_destroy(td_paje_t *paje)
{
    for (size_t rank = 0; rank < paje->ranks.count; rank++) {
        rank_t *entry = &paje->ranks.items[rank];
        for (size_t i = 0; i < entry->groups.count; i++) {
            free(entry->groups.items[i].tracks.items);
        }
        free(entry->groups.items);
    }
    free(paje->ranks.items);
    td_values_clear(&paje->kernels);
    td_values_clear(&paje->copies);
    td_values_clear(&paje->calls);
    free(paje);
}

void td_paje_add_rank(td_paje_t *paje, const char *host)
{
    int rank = (int)paje->ranks.count;
    TD_ARRAY_PUSH(&paje->ranks, (rank_t){0});
    td_line_t *line = start(paje, TD_PAJE_RANK, 0);
    put_rank(line, rank);
    td_line_word(line, "R j \"rank");
    td_line_number(line, rank);
    td_line_add(line, "\"");
    td_line_number(line, rank);
    td_line_text(line, host);
    finish(paje);
}

td_status_t td_paje_add_batch(td_paje_t *paje, int rank, const char *records, size_t size)
{
    td_event_t event;
    for (size_t at = 0; at < size; at += event.size) {
        if (td_record_get(records + at, size - at, (int)paje->ranks.count, &event) != TD_OK) {
            return TD_ERR_INVALID;
        }
        add_event(paje, rank, &event);
    }
    return TD_OK;
}

void td_paje_mark(td_paje_t *paje)
{
    if (paje->last_written < paje->latest) {
        td_line_word(start(paje, TD_PAJE_MARK, paje->latest), "Ma j latest");
        finish(paje);
    }
}

void td_paje_finish(td_paje_t *paje)
{
    for (size_t rank = 0; rank < paje->ranks.count; rank++) {
        if (!paje->ranks.items[rank].is_done) {
            td_paje_mark(paje);
            return;
        }
    }
    td_line_word(start(paje, TD_PAJE_DESTROY, paje->latest), "J j");
    finish(paje);
}

uint64_t td_paje_lost(const td_paje_t *paje)
{
    uint64_t lost = 0;
    for (size_t rank = 0; rank < paje->ranks.count; rank++) {
        lost += paje->ranks.items[rank].lost;
    }
    return lost;
}
