/* intake.h: observes a trace, and keeps the states that decide the load. They wait in a sorter:
 * the first step's start is known only at the end, and a dump's states overlap in any order. */
#pragma once

#include "base/sorter.h"
#include "base/tally.h"
#include "load/devices.h"
#include "load/selection.h"

typedef struct {
    double steps, cells;
    const char *advice; /* ends the message; may be empty */
} td_limits_t;

/* The tag of a record. Its key is the resource's container, and its times count from the epoch. */
typedef enum { TD_SPAN_KEPT, TD_SPAN_DISCARDED, TD_SPAN_SHARE /* `amount` of it */ } td_span_t;

typedef struct {
    uint64_t state_types; /* a bit for each type of which it has states */
    bool has_spans;
} td_container_note_t;

typedef struct {
    td_trace_t *trace;
    const td_options_t *options;
    td_limits_t limits;
    bool samples_speeds;

    td_selection_t selection;
    td_devices_t devices;
    td_sorter_t spans;
    td_tally_t samples; /* of equal tasks, by their resource's container */
    TD_ARRAY(td_container_note_t) notes;
    TD_ARRAY(const td_type_t *) state_types; /* those with states, by their bits */
    TD_ARRAY(uint64_t) type_bits;            /* by the type's index; 0 while it has no states */
    uint64_t wanted_types, matched_types;
    td_time_t epoch;
    double first, last; /* of the spans */
    size_t spanned;     /* containers */
} td_intake_t;

/* Sets up the trace to be read, with the intake as its observer. */
void td_intake_start(td_intake_t *intake, td_trace_t *trace, const td_options_t *options,
                     td_limits_t limits);

/* For an observer that takes the intake's place, and passes these on. */
void td_intake_container(void *context, const td_container_t *container, const td_fields_t *fields);
void td_intake_state(void *context, const td_entity_t *state);
void td_intake_event(void *context, const td_entity_t *event);

/* Whether the resources are the devices of our own trace, and not the containers with states. */
bool td_intake_has_devices(const td_intake_t *intake);

/* Fails if --step would give too large a table. */
void td_intake_check_size(const td_intake_t *intake, double seconds, size_t resources);

void td_intake_free(td_intake_t *intake);
