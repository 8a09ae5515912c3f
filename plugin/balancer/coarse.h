/* coarse.h: one round of the coarse policy. Pure.
 *
 * Prefix sums lay the ranks' surpluses end to end on one line, and their room on another. Surplus
 * goes to the rank whose room lies at the same place. The lines are cut into segments as long as
 * the mean load, and rank k, the matcher of segment k, tells the origins in it whose room they lie
 * over.
 *
 * The original lays out whole loads, which needs no matcher. But then a rank must pass on as much
 * as it gets, which it cannot do with other ranks' tasks, so a later round could make things worse.
 */
#pragma once

#include "support/sleep.h"

#include <stdbool.h>

typedef struct {
    int64_t tasks;       /* waiting, running or arriving */
    int64_t movable;     /* among them */
    td_time_t task_time; /* their mean; 0 if unknown */
} td_coarse_load_t;

/* The task time to count with, given the mean over the tasks of the ranks that know theirs, or 0.
 * It is positive. */
td_time_t td_coarse_task_time(td_time_t own, td_time_t typical);

/* Rounded up, so that there is room for all surplus. */
td_time_t td_coarse_mean(td_time_t total, int ranks);

/* At most one is not 0. */
typedef struct {
    td_time_t surplus, room;
} td_coarse_gap_t;

/* The load has the task time to count with. */
td_coarse_gap_t td_coarse_gap(td_coarse_load_t load, td_time_t mean);

/* Empty unless begin < end. */
typedef struct {
    td_time_t begin, end;
} td_stretch_t;

td_stretch_t td_coarse_overlap(td_stretch_t a, td_stretch_t b);

/* Cuts off the part that lies in one segment. False if nothing is left. */
bool td_coarse_cut(td_stretch_t *rest, td_time_t mean, td_stretch_t *part_p, int *matcher_p);

/* How many tasks a part of an origin's surplus stands for. Over all parts, each counts once. */
int64_t td_coarse_tasks_in(td_stretch_t part, td_stretch_t surplus, td_time_t task_time);
