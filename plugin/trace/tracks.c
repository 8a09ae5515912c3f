#include "trace/tracks.h"

#include "support/hash.h"
#include "support/log.h"
#include "task/counters.h"

#include <stdlib.h>
#include <string.h>

/* ---- Values ---- */

static td_named_value_t *slot_of(const td_values_t *values, const char *name)
{
    for (size_t at = td_hash(name, strlen(name));; at++) {
        td_named_value_t *slot = &values->slots[at & (values->capacity - 1)];
        if (slot->name == NULL || strcmp(slot->name, name) == 0) {
            return slot;
        }
    }
}

static void grow(td_values_t *values)
{
    td_values_t old = *values;
    values->capacity = old.capacity > 0 ? 2 * old.capacity : 16;
    values->slots = td_allocate_zeroed(values->capacity, sizeof *values->slots);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].name != NULL) {
            *slot_of(values, old.slots[i].name) = old.slots[i];
        }
    }
    free(old.slots);
}

td_named_value_t *td_values_find(td_values_t *values, const char *name)
{
    if (2 * values->count >= values->capacity) {
        grow(values);
    }
    td_named_value_t *slot = slot_of(values, name);
    if (slot->name == NULL) {
        size_t size = strlen(name) + 1;
        slot->name = memcpy(td_allocate(size), name, size);
        slot->number = values->count++;
    }
    return slot;
}

static void clear_values(td_values_t *values)
{
    for (size_t i = 0; i < values->capacity; i++) {
        free(values->slots[i].name);
    }
    free(values->slots);
}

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

typedef struct td_rank_tracks {
    TD_ARRAY(group_t) groups;  /* from TD_NO_DEVICE on */
    TD_ARRAY(td_time_t) cores; /* the latest time of each that has been lent */
} td_rank_tracks_t;

/* Whom an event is about. */
typedef struct {
    int rank;
    td_track_t track;
} place_t;

static const char *const kind_names[TD_DEVICE_KINDS] = {"cpu", "gpu", "emulated"};

/* ---- Containers ---- */

void td_tracks_add_rank(td_tracks_t *tracks)
{
    TD_ARRAY_PUSH(&tracks->ranks, (td_rank_tracks_t){0});
}

static void put_group(td_line_t *line, place_t place)
{
    td_put_rank(line, place.rank);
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

static group_t *group_at(td_tracks_t *tracks, place_t place)
{
    td_rank_tracks_t *rank = &tracks->ranks.items[place.rank];
    size_t index = place.track.device - TD_NO_DEVICE;
    while (rank->groups.count <= index) {
        TD_ARRAY_PUSH(&rank->groups, (group_t){0});
    }
    return &rank->groups.items[index];
}

/* Creates it at its first use. NULL on a device that has not been described. */
static track_t *track_at(td_tracks_t *tracks, place_t place)
{
    group_t *group = group_at(tracks, place);
    bool is_executor = place.track.device != TD_NO_DEVICE;
    if (is_executor && group->threads == 0) {
        return NULL;
    }
    while (group->tracks.count <= place.track.index) {
        place_t next = {place.rank, {place.track.device, group->tracks.count}};
        td_line_t *line = td_paje_start_line(tracks->writer, TD_PAJE_TRACK, 0);
        put_track(line, next);
        td_line_word(line, is_executor ? "E" : "T");
        put_group(line, next);
        put_group_name(line, next, group);
        td_line_word(line, is_executor ? "executor" : "thread");
        td_line_number(line, next.track.index);
        td_line_add(line, "\"");
        td_paje_finish_line(tracks->writer);
        TD_ARRAY_PUSH(&group->tracks, (track_t){0});
    }
    return &group->tracks.items[place.track.index];
}

void td_tracks_describe_device(td_tracks_t *tracks, int rank, const td_event_t *event)
{
    place_t place = {rank, {event->track.device, 0}};
    group_t *group = group_at(tracks, place);
    if (group->threads == 0) {
        group->kind = event->device.kind;
        td_line_t *line = td_paje_start_line(tracks->writer, TD_PAJE_DEVICE, 0);
        put_group(line, place);
        td_line_word(line, "D");
        td_put_rank(line, place.rank);
        put_group_name(line, place, group);
        td_line_add(line, "\"");
        td_line_word(line, kind_names[group->kind]);
        td_line_number(line, event->device.threads);
        td_line_millionths(line, event->device.speed);
        td_line_text(line, event->texts[0]);
        td_paje_finish_line(tracks->writer);
    } else if (group->threads != event->device.threads) {
        td_line_t *line = td_paje_start_line(tracks->writer, TD_PAJE_RESIZE,
                                             td_in_order(&group->latest, event->time));
        td_line_word(line, "Re");
        put_group(line, place);
        td_line_word(line, "threads");
        td_line_number(line, event->device.threads);
        td_paje_finish_line(tracks->writer);
    }
    group->threads = event->device.threads;
    track_at(tracks, place);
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
static td_line_t *push(td_tracks_t *tracks, place_t place, char type, const char *name,
                       td_time_t time)
{
    td_values_t *values = type == 'K'   ? &tracks->kernels
                          : type == 'Y' ? &tracks->copies
                                        : &tracks->calls;
    td_named_value_t *value = td_values_find(values, *name != '\0' ? name : "-");
    td_line_t *line = &tracks->writer->line;
    if (!value->is_defined) {
        value->is_defined = true;
        td_line_add_number(line, TD_PAJE_VALUE);
        put_value(line, type, value->number);
        td_line_word(line, (char[]){type, '\0'});
        td_line_text(line, name);
        td_line_text(line, color_of(type, value->number));
        td_paje_finish_line(tracks->writer);
    }
    td_paje_start_line(tracks->writer, type == 'K' ? TD_PAJE_PUSH_KERNEL : TD_PAJE_PUSH_CALL, time);
    td_line_word(line, (char[]){type, '\0'});
    put_track(line, place);
    put_value(line, type, value->number);
    return line;
}

static void end_call(td_tracks_t *tracks, place_t place, track_t *track, td_time_t time)
{
    if (track->is_in_call) {
        td_line_t *line =
            td_paje_start_line(tracks->writer, TD_PAJE_POP_CALL, td_in_order(&track->latest, time));
        td_line_word(line, place.track.device != TD_NO_DEVICE ? "Y" : "C");
        put_track(line, place);
        td_paje_finish_line(tracks->writer);
    }
    track->is_in_call = false;
}

static uint16_t threads_of(place_t place, const track_t *track)
{
    return place.track.device == TD_CPU ? track->threads : 1;
}

static void end_task(td_tracks_t *tracks, place_t place, track_t *track, const td_event_t *end)
{
    end_call(tracks, place, track, end->time);
    if (track->is_in_task) {
        td_line_t *line = td_paje_start_line(tracks->writer, TD_PAJE_POP_KERNEL,
                                             td_in_order(&track->latest, end->time));
        td_line_word(line, "K");
        put_track(line, place);
        td_line_number(line, threads_of(place, track));
        td_line_seconds(line, end->end.held);
        td_line_number(line, end->end.slices);
        td_line_number(line, end->end.helped);
        td_paje_finish_line(tracks->writer);
    }
    track->is_in_task = false;
}

static const char *stay_of(const td_event_t *event)
{
    if (event->begin.stay == TD_MAY_MOVE) {
        return "-";
    }
    /* The origin keeps a task that is refused for good as if the program had asked. */
    bool is_refused = event->begin.stay == TD_STAY_ASKED && event->begin.was_refused;
    return is_refused ? "refused" : td_stay_texts[event->begin.stay].keyword;
}

static void begin_task(td_tracks_t *tracks, place_t place, track_t *track, const td_event_t *event)
{
    end_task(tracks, place, track, &(td_event_t){.time = event->time});
    td_time_t time = td_in_order(&track->latest, event->time);
    track->threads = event->begin.threads;
    track->is_in_task = true;
    td_line_t *line = push(tracks, place, 'K', event->texts[0], time);
    td_line_number(line, event->begin.origin == TD_OWN_RANK ? place.rank : event->begin.origin);
    td_line_number(line, event->begin.serial);
    td_line_seconds(line, td_not_after(event->begin.created, time));
    td_line_number(line, event->begin.trips);
    td_line_word(line, stay_of(event));
    td_line_number(line, threads_of(place, track));
    td_paje_finish_line(tracks->writer);
}

void td_tracks_change_state(td_tracks_t *tracks, int rank, const td_event_t *event)
{
    place_t place = {rank, event->track};
    track_t *track = track_at(tracks, place);
    if (track == NULL) {
        return;
    }
    if (event->kind == TD_EVENT_TASK_BEGIN) {
        begin_task(tracks, place, track, event);
    } else if (event->kind == TD_EVENT_TASK_END) {
        track->threads = event->end.threads;
        end_task(tracks, place, track, event);
    } else {
        end_call(tracks, place, track, event->time);
    }
    if (event->kind == TD_EVENT_CALL_BEGIN) {
        track->is_in_call = true;
        td_line_number(push(tracks, place, place.track.device != TD_NO_DEVICE ? 'Y' : 'C',
                            event->texts[0], td_in_order(&track->latest, event->time)),
                       event->number);
        td_paje_finish_line(tracks->writer);
    }
}

static void put_core(td_line_t *line, place_t place)
{
    put_group(line, place);
    td_line_add(line, "c");
    td_line_add_number(line, place.track.index);
}

static td_time_t *core_at(td_tracks_t *tracks, place_t place, const group_t *cpu)
{
    td_rank_tracks_t *rank = &tracks->ranks.items[place.rank];
    while (rank->cores.count <= place.track.index) {
        place_t next = {place.rank, {TD_CPU, rank->cores.count}};
        td_line_t *line = td_paje_start_line(tracks->writer, TD_PAJE_TRACK, 0);
        put_core(line, next);
        td_line_word(line, "O");
        put_group(line, next);
        put_group_name(line, next, cpu);
        td_line_word(line, "core");
        td_line_number(line, next.track.index);
        td_line_add(line, "\"");
        td_paje_finish_line(tracks->writer);
        TD_ARRAY_PUSH(&rank->cores, 0);
    }
    return &rank->cores.items[place.track.index];
}

void td_tracks_add_loan(td_tracks_t *tracks, int rank, const td_event_t *event)
{
    place_t place = {rank, event->track};
    const group_t *cpu = group_at(tracks, place);
    if (cpu->threads == 0) {
        return;
    }
    td_time_t *latest = core_at(tracks, place, cpu);
    td_line_t *line = td_paje_start_line(tracks->writer, TD_PAJE_PUSH_LOAN,
                                         td_in_order(latest, event->time - event->loan.length));
    td_line_word(line, "L");
    put_core(line, place);
    td_line_word(line, "L,0");
    td_line_number(line, event->loan.borrower);
    td_paje_finish_line(tracks->writer);
    td_line_word(
        td_paje_start_line(tracks->writer, TD_PAJE_POP_CALL, td_in_order(latest, event->time)),
        "L");
    put_core(line, place);
    td_paje_finish_line(tracks->writer);
}

void td_tracks_end_calls(td_tracks_t *tracks, int rank, td_time_t time)
{
    place_t place = {rank, {TD_NO_DEVICE, 0}};
    group_t *group = group_at(tracks, place);
    for (size_t i = 0; i < group->tracks.count; i++) {
        place.track.index = i;
        end_call(tracks, place, &group->tracks.items[i], time);
    }
}

void td_tracks_free(td_tracks_t *tracks)
{
    for (size_t rank = 0; rank < tracks->ranks.count; rank++) {
        td_rank_tracks_t *entry = &tracks->ranks.items[rank];
        for (size_t i = 0; i < entry->groups.count; i++) {
            free(entry->groups.items[i].tracks.items);
        }
        free(entry->groups.items);
        free(entry->cores.items);
    }
    free(tracks->ranks.items);
    clear_values(&tracks->kernels);
    clear_values(&tracks->copies);
    clear_values(&tracks->calls);
}
