/* clock.h: turns a rank's time into the job's, which is rank 0's since its start-up. Pure. */
#pragma once

#include "support/sleep.h"

#include <stdbool.h>

/* With only the epoch set, it takes the two clocks to be the same. */
typedef struct {
    td_time_t epoch;  /* on rank 0's clock */
    td_time_t offset; /* rank 0's clock minus the own one, at the own time `at` */
    td_time_t at, error;
    double drift;
    bool is_measured, differs;
} td_clock_t;

/* What round trips to rank 0 have shown of the offset, around the own time `at`. */
typedef struct {
    td_time_t least, most, at;
} td_probe_t;

#define TD_NO_ROUND_TRIPS ((td_probe_t){.least = INT64_MIN, .most = INT64_MAX})

/* Rank 0's clock read `answer` between the two own times. */
void td_probe_add(td_probe_t *probe, td_time_t asked, td_time_t answer, td_time_t answered);

/* The probe has at least one round trip. */
void td_clock_learn(td_clock_t *clock, td_probe_t probe);

td_time_t td_clock_job_time(const td_clock_t *clock, td_time_t own_time);
