/* space.h: the settings that are worth trying for a job, as knobs with numbered choices. */
#pragma once

#include "search.h"

/* In the order of the search: a knob's choices may depend on the earlier ones. */
enum {
    TD_KNOB_POLICY,
    TD_KNOB_THRESHOLD,
    TD_KNOB_EXECUTORS,
    TD_KNOB_PLACEMENT,
    TD_KNOB_TEAMS,
    TD_KNOBS
};

typedef struct {
    int ranks;
    int cpus; /* the fewest of a rank */
    int fewest_accelerators, most_accelerators;
    int numa_starts[TD_MOST_CHOICES / 2]; /* among a rank's CPUs, without the first */
    int numa_count;
} td_shape_t;

/* From what a job has printed under TD_SUMMARY and TD_SHAPE_VARIABLE. No ranks if there is no
 * summary. */
td_shape_t td_shape_read(const char *output);

extern const char *const td_knob_names[TD_KNOBS];

/* Whether the user has set the variable, or one that overrides it. */
bool td_knob_is_fixed(size_t knob);

int td_knob_count_choices(const td_shape_t *shape, size_t knob, const td_point_t *point);

typedef struct {
    char text[1024];
} td_choice_t;

/* The point's value for the knob's variable; empty for the default. */
td_choice_t td_knob_value(const td_shape_t *shape, size_t knob, const td_point_t *point);
