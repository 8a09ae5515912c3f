/* table.h: the load of each resource in each step, in seconds. */
#pragma once

#include "load/resources.h"
#include "trace/metrics.h"

typedef struct {
    td_time_t start;
    double seconds, step; /* the last step may be shorter */
    double noise;         /* the most by which rounding has changed a load */
    size_t steps, resources;
    double *loads; /* step by step */
} td_table_t;

/* --step, or a round length that gives up to 100 steps. Fails if the table would be too large. */
double td_table_choose_step(const td_intake_t *intake, const td_resources_t *resources);

/* Uses up the intake's spans. free() on the loads ends the table. */
td_table_t td_table_fill(td_intake_t *intake, const td_resources_t *resources, double step);

/* Sets each resource's load in `count` steps from `first`, as far as they exist. */
void td_table_sum(const td_table_t *table, size_t first, size_t count, double *loads);

/* From the table's start; the step after the last starts at its end. */
double td_table_time(const td_table_t *table, size_t step);
