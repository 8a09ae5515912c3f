/* paje_syntax.h: turns the lines of a Pajé file into events, by the definitions in its header. */
#pragma once

#include "base/names.h"
#include "reader/trace.h"

typedef enum {
    TD_PAJE_DEFINE_TYPE,
    TD_PAJE_DEFINE_VALUE,
    TD_PAJE_CREATE,
    TD_PAJE_DESTROY,
    TD_PAJE_SET_STATE,
    TD_PAJE_PUSH_STATE,
    TD_PAJE_POP_STATE,
    TD_PAJE_RESET_STATE,
    TD_PAJE_SET_VARIABLE,
    TD_PAJE_ADD_VARIABLE,
    TD_PAJE_SUB_VARIABLE,
    TD_PAJE_START_LINK,
    TD_PAJE_END_LINK,
    TD_PAJE_NEW_EVENT,
} td_paje_action_t;

typedef enum {
    TD_PAJE_TIME,
    TD_PAJE_NAME,
    TD_PAJE_ALIAS,
    TD_PAJE_TYPE,
    TD_PAJE_CONTAINER,
    TD_PAJE_VALUE,
    TD_PAJE_LINKED_CONTAINER,
    TD_PAJE_KEY,
    TD_PAJE_ROLES
} td_paje_role_t;

typedef struct {
    td_paje_action_t action;
    const char *words[TD_PAJE_ROLES]; /* the action's own are never NULL; an alias may be */
    td_fields_t fields;               /* the names last as long as the syntax */
} td_paje_event_t;

/* Starts as all zeros. */
typedef struct {
    td_names_t definitions;
    struct td_paje_definition *unfinished;
} td_paje_syntax_t;

/* True if the line is an event, whose texts then point into it. May reject the line. */
bool td_paje_parse(td_paje_syntax_t *syntax, td_trace_t *trace, char *line,
                   td_paje_event_t *event_p);

void td_paje_syntax_free(td_paje_syntax_t *syntax);
