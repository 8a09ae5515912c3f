#include "reader/track.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The names are followed by the texts: the state's value, and then those of its fields. */
typedef struct td_open_state {
    td_time_t start;
    struct td_open_state *below;
    size_t field_count;
    const char *names[];
} td_open_state_t;

td_track_t *td_track_of(td_track_t **list_p, td_container_t *container, const td_type_t *type)
{
    td_track_t *track = *list_p;
    while (track != NULL && track->type != type) {
        track = track->next;
    }
    if (track == NULL) {
        track = td_allocate(sizeof *track);
        *track = (td_track_t){
            .next = *list_p, .container = container, .type = type, .latest = -INFINITY};
        *list_p = track;
    }
    return track;
}

void td_track_push(td_track_t *track, td_time_t time, const char *value, const td_fields_t *fields)
{
    size_t size = sizeof(td_open_state_t) + strlen(value) + 1;
    for (size_t i = 0; i < fields->count; i++) {
        size += sizeof(char *) + strlen(fields->values[i]) + 1;
    }
    td_open_state_t *state = td_allocate(size);
    state->start = time;
    state->below = track->top;
    state->field_count = fields->count;
    char *text = stpcpy((char *)&state->names[fields->count], value);
    for (size_t i = 0; i < fields->count; i++) {
        state->names[i] = fields->names[i];
        text = stpcpy(text + 1, fields->values[i]);
    }
    track->top = state;
}

void td_track_pop(td_track_t *track, const td_observer_t *observer, td_time_t time,
                  td_fields_t *fields)
{
    td_open_state_t *open = track->top;
    track->top = open->below;
    const char *text = (const char *)&open->names[open->field_count];
    td_container_t *container = track->container;
    td_entity_t state = {.container = container,
                         .type = track->type,
                         .value = text,
                         .start = open->start,
                         .end = time > open->start ? time : open->start,
                         .fields = fields};
    for (size_t i = 0; i < open->field_count; i++) {
        text += strlen(text) + 1;
        fields->names[fields->count] = open->names[i];
        fields->values[fields->count++] = text;
    }
    container->start = state.start < container->start ? state.start : container->start;
    container->end = state.end > container->end ? state.end : container->end;
    if (observer->state != NULL) {
        observer->state(observer->context, &state);
    }
    free(open);
}

void td_track_pop_all(td_track_t *track, const td_observer_t *observer, td_time_t time)
{
    while (track->top != NULL) {
        td_fields_t fields;
        fields.count = 0;
        td_track_pop(track, observer, time, &fields);
    }
}
