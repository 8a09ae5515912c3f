/* meter.h: adds up one rank's times. Pure. The plugin feeds it as things happen, and the report
 * from the states of a trace that lacks the sums. All times are seconds. */
#pragma once

#include "trace/figures.h"

/* The time in which at least one of some things is under way. */
typedef struct {
    int open;
    double since, seconds;
} td_timer_t;

/* These start as all zeros. */
typedef struct {
    td_timer_t tasks, tasks_or_waits;
    double own, remote, sent;     /* tasks' times, by their share of a device */
    double on_cpu;                /* likewise */
    double borrowed, lent;        /* summed over the cores */
    double own_help, remote_help; /* that tasks had on those cores, as td_meter_help estimates it */
    double fetching;
} td_meter_t;

typedef struct {
    td_timer_t kernels, kernels_or_copies;
} td_accelerator_meter_t;

/* `change` is 1 at a start and -1 at an end. An end without a start is ignored. The calls come in
 * the order of their times, or in pairs in the order of their starts. */
void td_meter_task(td_meter_t *meter, int change, double time);
void td_meter_wait(td_meter_t *meter, int change, double time);
void td_meter_kernel(td_accelerator_meter_t *meter, int change, double time);
void td_meter_copy(td_accelerator_meter_t *meter, int change, double time);

/* How much longer a task would have taken without lent cores, on which `helped` of its slices ran.
 */
double td_meter_help(double time, double slices, double helped);

/* The share of `borrowed` that has served the rank's own tasks. */
double td_meter_own_borrowing(const td_meter_t *meter);

/* The part of TD_RELIEF that comes from that. */
double td_meter_own_gain(const td_meter_t *meter, double threads);

/* From time 0 to `now`, which is also TD_ELAPSED. */
td_times_t td_meter_read(const td_meter_t *meter, double threads, double now);
void td_meter_add_accelerator(td_times_t *times, const td_accelerator_meter_t *meter, double now);
