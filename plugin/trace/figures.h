/* figures.h: the figures of a whole job, from its ranks' times. Pure. The summary and the report
 * both take them from here, so each has one definition; docs/traces.md gives them. */
#pragma once

#include "trace/names.h"

#include <stdbool.h>
#include <stddef.h>

/* Seconds, except for the two counts. */
typedef enum {
    TD_ELAPSED,
    TD_USEFUL,      /* in which the rank ran a task, or its program did not wait */
    TD_LOAD_BEFORE, /* with all of its own tasks, no others, and no core lent or borrowed */
    TD_LOAD_AFTER,  /* in which any of its devices had a task */
    TD_RELIEF,      /* the part of the load before that other ranks and their cores took */
    TD_CPU_THREADS,
    TD_CPU_KERNELS,  /* weighted by their share of the threads */
    TD_PROCESS_TIME, /* the CPU time of all its threads, or 0 if that is unknown */
    TD_ACCELERATORS,
    TD_ACCELERATOR_KERNELS, /* summed over them */
    TD_MOST_KERNELS,        /* of one of them */
    TD_MOST_ACTIVITY,       /* likewise, with its copies */
    TD_TIME_KINDS
} td_time_kind_t;

typedef struct {
    double of[TD_TIME_KINDS];
} td_times_t;

/* Those of the fields of a trace's Times event. */
extern const char *const td_time_names[TD_TIME_KINDS];

/* Fractions of 1, or NAN if they are undefined. */
typedef enum {
    TD_PARALLEL_EFFICIENCY,
    TD_LOAD_BALANCE,
    TD_COMMUNICATION_EFFICIENCY,
    TD_DEVICE_PARALLEL_EFFICIENCY,
    TD_DEVICE_LOAD_BALANCE,
    TD_DEVICE_COMMUNICATION_EFFICIENCY,
    TD_DEVICE_ORCHESTRATION_EFFICIENCY,
    TD_IMBALANCE_BEFORE,
    TD_IMBALANCE_AFTER,
    TD_FIGURE_KINDS
} td_figure_kind_t;

extern const char *const td_figure_names[TD_FIGURE_KINDS];

typedef enum {
    TD_NEEDS_NO_REASON,
    TD_NOTHING_MOVED,
    TD_LITTLE_MOVED,
    TD_MUCH_MOVED,
    TD_UNEVEN_HOST_CODE,
    TD_WAITS_AROUND_HOST_CODE, /* with even totals */
} td_outcome_t;

typedef struct {
    double of[TD_FIGURE_KINDS];
    double elapsed;
    bool has_accelerators; /* otherwise the devices are the CPUs */
    td_outcome_t outcome;
    size_t busiest; /* the rank that the outcome is about */
} td_figures_t;

td_figures_t td_figures_of(const td_times_t *ranks, size_t count);

/* What kept most of a rank's load on it. Any text may be empty. */
typedef struct {
    td_name_t kernel;
    td_name_t cause;  /* completes "its tasks" */
    td_name_t remedy; /* completes "to change it," */
    td_name_t cores;  /* completes "it borrowed no core, since" */
} td_diagnosis_t;

typedef struct {
    const char *headline;
    char reason[4 * sizeof(td_name_t)];
    td_name_t remedy;
} td_explanation_t;

/* For an outcome that needs a reason, and the busiest rank's diagnosis. */
td_explanation_t td_figures_explain(const td_figures_t *figures, const td_diagnosis_t *diagnosis);
