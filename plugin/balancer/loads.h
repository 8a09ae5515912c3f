/* loads.h: the ranks' backlogs in tasks, which every message carries, and the decisions of the
 * policies that count them. Only the progress thread; the decisions are pure. */
#pragma once

#include "scheduler/surplus.h"
#include "transport/load.h"

typedef struct {
    td_load_t *heard;
    uint64_t *told_backlogs;
} td_loads_t;

extern td_loads_t td_loads; /* by rank */

td_load_t td_load_of(td_workload_t workload);

typedef struct {
    const td_load_t *loads; /* by rank; this rank's is current, the others' the last known */
    size_t ranks, self;
    td_time_t task_time; /* recent time per task on this rank; 0 if unknown */
    uint64_t threshold;
} td_job_view_t;

typedef struct {
    size_t to_rank;
    uint64_t tasks; /* 0: keep everything */
} td_move_t;

/* The first is asked until it keeps everything, and the second once in a round. */
td_move_t td_demand_plan(const td_job_view_t *view);
td_move_t td_fine_plan(const td_job_view_t *view);

/* Whether a rank takes a task from an origin whose backlog includes that task. */
bool td_demand_admits(td_load_t own, uint64_t origin_backlog);
