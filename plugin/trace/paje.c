#include "trace/paje.h"

#include "task/counters.h"
#include "trace/tracks.h"

#include <stdlib.h>

typedef struct {
    td_time_t latest[TD_EVENT_KINDS]; /* of its own container's entities */
    uint64_t lost;
    bool is_done;
} rank_t;

struct td_paje {
    td_paje_writer_t writer;
    td_tracks_t tracks;
    TD_ARRAY(rank_t) ranks;
    uint64_t links;
};

/* ---- Links and events ---- */

/* Both ends at once, since pj_dump refuses a trace with half a link. */
static void add_link(td_paje_t *paje, int rank, const td_event_t *event)
{
    static const char *const names[TD_LINKS] = {"task", "return", "result", "fetch"};
    td_time_t end = td_in_order(&paje->ranks.items[rank].latest[event->kind], event->time);
    td_line_t *line = &paje->writer.line;
    for (int is_end = 0; is_end <= 1; is_end++) {
        td_line_add(line, is_end ? "\n" : "");
        td_paje_start_line(&paje->writer, is_end ? TD_PAJE_END_LINK : TD_PAJE_START_LINK,
                           is_end ? end : td_not_after(event->link.began, end));
        td_line_word(line, event->link.kind <= TD_LINK_RETURN ? "M" : "X");
        td_put_rank(line, rank);
        td_line_word(line, names[event->link.kind]);
        td_put_rank(line, is_end ? rank : event->link.from);
        td_line_number(line, paje->links);
    }
    td_line_number(line, event->link.serial);
    td_line_number(line, event->link.bytes);
    td_paje_finish_line(&paje->writer);
    paje->links++;
}

static td_line_t *start_on_rank(td_paje_t *paje, td_paje_line_t kind, const char *type, int rank,
                                const td_event_t *event)
{
    td_line_t *line =
        td_paje_start_line(&paje->writer, kind,
                           td_in_order(&paje->ranks.items[rank].latest[event->kind], event->time));
    td_line_word(line, type);
    td_put_rank(line, rank);
    return line;
}

static void add_pair(td_paje_t *paje, td_paje_line_t kind, const char *type,
                     const td_event_t *event)
{
    td_line_t *line = td_paje_start_line(&paje->writer, kind, 0);
    td_line_word(line, type);
    td_line_word(line, "j");
    td_line_text(line, event->texts[0]);
    td_line_text(line, event->texts[1]);
    td_paje_finish_line(&paje->writer);
}

static void add_source(td_paje_t *paje, const td_event_t *event)
{
    td_named_value_t *kernel = td_values_find(&paje->tracks.kernels, event->texts[0]);
    if (!kernel->has_source) {
        kernel->has_source = true;
        add_pair(paje, TD_PAJE_SOURCE, "So", event);
    }
}

static void add_numbered(td_paje_t *paje, td_paje_line_t kind, const char *type, int rank,
                         const td_event_t *event)
{
    td_line_t *line = start_on_rank(paje, kind, type, rank, event);
    td_line_text(line, event->texts[0]);
    td_line_number(line, event->number);
    td_paje_finish_line(&paje->writer);
}

static void add_stay(td_paje_t *paje, int rank, const td_event_t *event)
{
    bool is_whole = event->kind == TD_EVENT_WHOLE;
    const td_reason_text_t *reason =
        &(is_whole ? td_whole_texts : td_stay_texts)[event->stay.reason];
    td_line_t *line = start_on_rank(paje, TD_PAJE_STAY, is_whole ? "Wh" : "St", rank, event);
    td_line_text(line, event->texts[0]);
    td_line_word(line, reason->keyword);
    td_line_number(line, event->stay.tasks);
    td_line_text(line, reason->cause);
    td_line_text(line, event->texts[1]);
    td_line_text(line, reason->remedy);
    td_line_text(line, event->texts[2]);
    td_paje_finish_line(&paje->writer);
}

static void add_clock(td_paje_t *paje, int rank, const td_event_t *event)
{
    td_line_t *line = start_on_rank(paje, TD_PAJE_CLOCK, "Cl", rank, event);
    td_line_word(line, "aligned");
    td_line_seconds(line, event->clock.offset);
    td_line_seconds(line, event->clock.error);
    td_paje_finish_line(&paje->writer);
}

static void add_progress(td_paje_t *paje, int rank, const td_event_t *event)
{
    paje->ranks.items[rank].lost = event->progress.lost;
    paje->ranks.items[rank].is_done = event->progress.is_done;
    if (event->progress.is_done) {
        td_tracks_end_calls(&paje->tracks, rank, event->time);
    }
    td_line_t *line = start_on_rank(paje, TD_PAJE_PROGRESS, "Pr", rank, event);
    td_line_word(line, event->progress.is_done ? "done" : "running");
    for (size_t i = 0; i < TD_PROGRESS_TOTALS; i++) {
        td_line_number(line, event->progress.totals[i]);
    }
    td_line_number(line, event->progress.lost);
    td_paje_finish_line(&paje->writer);
}

static void add_times(td_paje_t *paje, int rank, const td_event_t *event)
{
    td_line_t *line = start_on_rank(paje, TD_PAJE_TIMES, "Ti", rank, event);
    td_line_word(line, "final");
    for (size_t i = 0; i < TD_TIME_KINDS; i++) {
        td_line_seconds(line, event->times[i]);
    }
    td_paje_finish_line(&paje->writer);
}

static void add_diagnosis(td_paje_t *paje, int rank, const td_event_t *event)
{
    td_line_t *line = start_on_rank(paje, TD_PAJE_DIAGNOSIS, "Di", rank, event);
    for (size_t i = 0; i < TD_MOST_TRACE_TEXTS; i++) {
        td_line_text(line, event->texts[i]);
    }
    td_paje_finish_line(&paje->writer);
}

static void add_event(td_paje_t *paje, int rank, const td_event_t *event)
{
    switch (event->kind) {
    case TD_EVENT_DEVICE:
        td_tracks_describe_device(&paje->tracks, rank, event);
        break;
    case TD_EVENT_LINK:
        add_link(paje, rank, event);
        break;
    case TD_EVENT_PHASE:
        add_numbered(paje, TD_PAJE_PHASE, "Ph", rank, event);
        break;
    case TD_EVENT_LABEL:
        add_numbered(paje, TD_PAJE_LABEL, "La", rank, event);
        break;
    case TD_EVENT_RESUME:
        td_line_word(start_on_rank(paje, TD_PAJE_MARK, "Rs", rank, event), "unwaited");
        td_paje_finish_line(&paje->writer);
        break;
    case TD_EVENT_TIMES:
        add_times(paje, rank, event);
        break;
    case TD_EVENT_DIAGNOSIS:
        add_diagnosis(paje, rank, event);
        break;
    case TD_EVENT_SOURCE:
        add_source(paje, event);
        break;
    case TD_EVENT_SETTING:
        add_pair(paje, TD_PAJE_SETTING, "Se", event);
        break;
    case TD_EVENT_LOAN:
        td_tracks_add_loan(&paje->tracks, rank, event);
        break;
    case TD_EVENT_STAY:
    case TD_EVENT_WHOLE:
        add_stay(paje, rank, event);
        break;
    case TD_EVENT_CLOCK:
        add_clock(paje, rank, event);
        break;
    case TD_EVENT_PROGRESS:
        add_progress(paje, rank, event);
        break;
    default:
        td_tracks_change_state(&paje->tracks, rank, event);
    }
}

/* ---- The trace ---- */

td_paje_t *td_paje_create(td_paje_sink_t *sink)
{
    td_paje_t *paje = td_allocate_zeroed(1, sizeof *paje);
    paje->writer.sink = sink;
    paje->tracks.writer = &paje->writer;
    td_schema_write(sink);
    td_line_t *line = td_paje_start_line(&paje->writer, TD_PAJE_JOB, 0);
    td_line_word(line, "j J 0 \"targetDART\"");
    td_line_number(line, TD_TRACE_VERSION);
    td_paje_finish_line(&paje->writer);
    return paje;
}

void td_paje_destroy(td_paje_t *paje)
{
    td_tracks_free(&paje->tracks);
    free(paje->ranks.items);
    free(paje);
}

void td_paje_add_rank(td_paje_t *paje, const char *host)
{
    int rank = (int)paje->ranks.count;
    TD_ARRAY_PUSH(&paje->ranks, (rank_t){0});
    td_tracks_add_rank(&paje->tracks);
    td_line_t *line = td_paje_start_line(&paje->writer, TD_PAJE_RANK, 0);
    td_put_rank(line, rank);
    td_line_word(line, "R j \"rank");
    td_line_number(line, rank);
    td_line_add(line, "\"");
    td_line_number(line, rank);
    td_line_text(line, host);
    td_paje_finish_line(&paje->writer);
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
    if (paje->writer.last_written < paje->writer.latest) {
        td_line_word(td_paje_start_line(&paje->writer, TD_PAJE_MARK, paje->writer.latest),
                     "Ma j latest");
        td_paje_finish_line(&paje->writer);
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
    td_line_word(td_paje_start_line(&paje->writer, TD_PAJE_DESTROY, paje->writer.latest), "J j");
    td_paje_finish_line(&paje->writer);
}

uint64_t td_paje_lost(const td_paje_t *paje)
{
    uint64_t lost = 0;
    for (size_t rank = 0; rank < paje->ranks.count; rank++) {
        lost += paje->ranks.items[rank].lost;
    }
    return lost;
}
