/* trace.h: what the readers know of a trace. They keep its types and containers, and pass
 * everything else on to an observer as it comes. */
#pragma once

#include "support/array.h"

#include <stdbool.h>
#include <stdint.h>

enum { TD_NEWEST_FORMAT = 1, TD_MOST_FIELDS = 64 };

/* Seconds. A double could not hold both a date and its nanoseconds. */
typedef long double td_time_t;

typedef struct {
    char *name, *alias;
    size_t index;
} td_type_t;

/* The fields that a trace adds to Pajé's own. */
typedef struct {
    const char *names[2 * TD_MOST_FIELDS], *values[2 * TD_MOST_FIELDS];
    size_t count;
} td_fields_t;

typedef struct td_container {
    char *name;
    size_t index;
    const td_type_t *type;       /* NULL if a dump has no row for it */
    struct td_container *parent; /* may be NULL */
    td_time_t start, end;        /* final once the trace is read; they enclose its states */
} td_container_t;

/* A state, an event, a variable's new value, or one end of a link. Its texts do not last. */
typedef struct {
    const td_container_t *container;
    const td_type_t *type;
    const char *value;
    const char *title;    /* of a state or an event: its value, or a kernel's name with its file */
    const char *label;    /* of a task, or NULL */
    td_time_t start, end; /* equal, except for a state */
    const td_fields_t *fields;
    double number;     /* of a variable */
    uint64_t link;     /* the same for both ends */
    bool is_link_head; /* the end at which the link arrives */
} td_entity_t;

typedef struct td_trace td_trace_t;

/* Any callback may be NULL, and may call td_trace_reject. States come in no particular order. */
typedef struct {
    void *context;
    void (*container)(void *context, const td_container_t *container, const td_fields_t *fields);
    void (*state)(void *context, const td_entity_t *state);
    void (*event)(void *context, const td_entity_t *event);
    void (*variable)(void *context, const td_entity_t *variable);
    void (*link_end)(void *context, const td_entity_t *end);
} td_observer_t;

struct td_trace {
    /* Set by the caller. */
    td_observer_t observer;
    td_time_t unit;         /* the seconds in one of the trace's time units */
    const char *state_type; /* if set, faults in the order of other states are only warned of */
    bool wants_commas;      /* a dump's values run to the end of their rows */

    const char *name;
    bool is_own;  /* written by TD_TRACE */
    bool is_dump; /* pj_dump's CSV, which names no added fields */
    bool is_cut_off;
    TD_ARRAY(td_type_t *) types;
    TD_ARRAY(td_container_t *) containers;
    char *problem; /* with the current line */
};

td_type_t *td_trace_add_type(td_trace_t *trace, const char *name, const char *alias);
td_container_t *td_trace_add_container(td_trace_t *trace, const char *name);

/* Marks the current line as damaged. Always false. */
bool td_trace_reject(td_trace_t *trace, const char *format, ...) TD_PRINTF(2);

/* Rejects the line if the text is no time. */
bool td_trace_parse_time(td_trace_t *trace, const char *text, td_time_t *time_p);

/* Notes that the trace is one of targetDART's. */
void td_trace_recognise(td_trace_t *trace);

void td_trace_free(td_trace_t *trace);

/* By name or alias. */
bool td_type_is(const td_type_t *type, const char *name);

/* The first field of that name; NULL if there is none, or if it is "-". */
const char *td_field(const td_fields_t *fields, const char *name);

/* Accepts only a whole, finite, decimal number. */
bool td_parse_number(const char *text, long double *number_p);

/* Undoes the %XX of targetDART's traces, in place. */
void td_unescape(char *text);
