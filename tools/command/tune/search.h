/* search.h: finds the best settings from noisy measurements, within a budget. It neither runs a
 * program nor reads a clock itself. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { TD_MOST_KNOBS = 8, TD_MOST_CHOICES = 24, TD_MOST_REPEATS = 100 };

/* A choice for each knob. Choice 0 is the default. */
typedef struct {
    int choices[TD_MOST_KNOBS];
} td_point_t;

typedef enum { TD_SEARCHING, TD_CONFIRMING } td_stage_t;

typedef struct {
    size_t knobs;
    int repeats;
    double run_seconds; /* of one run with the defaults */
    void *context;

    /* The number of the knob's choices, given those for the knobs before it. */
    int (*count_choices)(void *context, size_t knob, const td_point_t *point);

    /* The figure to minimise, which is positive; NAN if the run has failed. */
    double (*measure)(void *context, const td_point_t *point, td_stage_t stage);
    double (*seconds_left)(void *context);
} td_search_t;

typedef struct {
    td_point_t best;
    bool is_default;
    bool is_better; /* than the defaults, beyond noise */

    /* The defaults over the best, and the factor of its 95% interval. They come from fresh pairs of
     * runs, since the runs that made a choice win flatter it. NAN without two pairs. */
    double ratio, margin;
    int pairs;
    bool has_failed;             /* one of those runs, or all of a knob's default */
    bool is_open[TD_MOST_KNOBS]; /* the budget ended before all of its choices had run */
} td_finding_t;

/* The fewest runs with which a search can find anything. */
int td_search_fewest_runs(int repeats);

td_finding_t td_search(const td_search_t *search);
