/* tracks.h: the devices, executors and threads of a Pajé trace, and their states. Pure. */
#pragma once

#include "support/array.h"
#include "trace/paje_writer.h"
#include "trace/record.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char *name;
    size_t number;
    bool is_defined, has_source; /* the caller's; false at first */
} td_named_value_t;

/* Numbers the values of a state type by name. Starts as all zeros. */
typedef struct {
    td_named_value_t *slots;
    size_t count, capacity;
} td_values_t;

/* Adds it if it is new. Valid until the next call. */
td_named_value_t *td_values_find(td_values_t *values, const char *name);

/* Starts as all zeros but for the writer. */
typedef struct {
    td_paje_writer_t *writer;
    TD_ARRAY(struct td_rank_tracks) ranks;
    td_values_t kernels, copies, calls;
} td_tracks_t;

/* They are numbered in this order. */
void td_tracks_add_rank(td_tracks_t *tracks);

void td_tracks_describe_device(td_tracks_t *tracks, int rank, const td_event_t *event);

/* For the beginning or the end of a task or a call. */
void td_tracks_change_state(td_tracks_t *tracks, int rank, const td_event_t *event);

void td_tracks_add_loan(td_tracks_t *tracks, int rank, const td_event_t *event);

/* A task that is still running gets no end, since how long it holds its device is unknown. */
void td_tracks_end_calls(td_tracks_t *tracks, int rank, td_time_t time);

void td_tracks_free(td_tracks_t *tracks);
