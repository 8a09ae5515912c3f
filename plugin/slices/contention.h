/* contention.h: notices when helpers make a kernel slower, as they do if its iterations fight over
 * a lock or a cache line. Pure.
 *
 * One of the rank's own threads reports its pace. If that falls by more than the helpers make up
 * for, they are sent away for a moment, to tell contention from iterations that are just dearer.
 */
#pragma once

#include "support/sleep.h"

#include <stdbool.h>

/* Starts as all zeros, and lasts from launch to launch. */
typedef struct {
    double alone;    /* the latest pace without helpers; or 0 */
    double harmless; /* while they are away on trial: the pace alone above which they did no harm */
    double least;    /* of the samples in the current window */
    int samples;
    bool is_helped;         /* in that window */
    bool was_harmed;        /* at the latest trial */
    td_time_t pause, until; /* for which that verdict holds */
} td_contention_t;

/* The pace is the thread's time for an iteration. `helpers` counts those at work for each of the
 * rank's threads. */
void td_contention_sample(td_contention_t *contention, td_time_t now, double pace, double helpers);

bool td_contention_welcomes(const td_contention_t *contention, td_time_t now);
