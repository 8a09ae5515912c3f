/* track.h: what is current for one type on one container: open states, or a variable's value. */
#pragma once

#include "reader/trace.h"

typedef struct td_track {
    struct td_track *next;
    td_container_t *container;
    const td_type_t *type;
    td_time_t latest;
    double number;
    struct td_open_state *top;
    size_t pushed; /* open states that were pushed, not set; kept by the caller */
} td_track_t;

/* Finds the track in the list, or adds it. */
td_track_t *td_track_of(td_track_t **list_p, td_container_t *container, const td_type_t *type);

/* Copies the texts, but for the fields' names. */
void td_track_push(td_track_t *track, td_time_t time, const char *value, const td_fields_t *fields);

/* Gives the innermost state to the observer, with its own fields added behind `fields`. */
void td_track_pop(td_track_t *track, const td_observer_t *observer, td_time_t time,
                  td_fields_t *fields);

void td_track_pop_all(td_track_t *track, const td_observer_t *observer, td_time_t time);
