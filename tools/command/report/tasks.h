/* tasks.h: the single tasks, loans, copies and MPI calls of our own traces, track by track. It
 * starts as all zeros. */
#pragma once

#include "base/names.h"
#include "base/sorter.h"
#include "reader/trace.h"

#include <stdio.h>

typedef enum { TD_BAR_TASK, TD_BAR_LOAN, TD_BAR_COPY, TD_BAR_MPI } td_bar_kind_t;

/* What bars have in common. A labelled task has a style of its own. */
typedef struct {
    td_bar_kind_t kind;
    char *title;
    char *label;  /* or NULL */
    size_t plain; /* the style without that label */
} td_style_t;

/* A state, or several short ones of a track that have been merged. */
typedef struct {
    const td_container_t *track;
    double start, end, created;
    size_t style; /* of the longest state */
    size_t rank;  /* the task's origin, or the loan's borrower */
    double count, seconds;
} td_bar_t;

typedef struct {
    td_sorter_t states;
    double count;
    TD_ARRAY(uint8_t) layers_of; /* by container: a bit for copies, and one for other states */
    size_t layers;
    TD_ARRAY(td_style_t) styles;
    td_names_t plain_styles;     /* indices plus one */
    TD_ARRAY(td_bar_t) labelled; /* the longest first, once settled */
    TD_ARRAY(td_bar_t) bars;     /* few enough for a page */
    double resolution;           /* states that are shorter may be merged; or 0 */
} td_tasks_t;

void td_tasks_add(td_tasks_t *tasks, const td_entity_t *state, td_bar_kind_t kind, size_t rank,
                  double created);

typedef void td_bar_visitor_t(void *context, const td_bar_t *bar, td_bar_kind_t kind);

/* Makes the bars. The visitor may be NULL; it gets each state, by track and then by start. */
void td_tasks_settle(td_tasks_t *tasks, const td_trace_t *trace, double seconds,
                     td_bar_visitor_t *visit, void *context);

/* Writes the page's `Tasks`, with times from `start`. */
void td_tasks_write(const td_tasks_t *tasks, double start, FILE *stream);

void td_tasks_free(td_tasks_t *tasks);
