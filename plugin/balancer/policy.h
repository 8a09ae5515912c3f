/* policy.h: which tasks move where. Pure: a policy decides, and the scheduler acts. */
#pragma once

#include "support/sleep.h"
#include "task/module.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    uint64_t backlog; /* tasks that are waiting or running on the rank, or on their way there */
    uint64_t window;  /* it wants tasks of other ranks while its backlog is below this */
} td_load_t;

/* What a rank assumes of a peer that it has not heard from. */
#define TD_IDLE_LOAD ((td_load_t){.backlog = 0, .window = 2})

typedef struct {
    const td_load_t *loads; /* by rank; this rank's is current, the others' the last known */
    size_t ranks, self;
    td_time_t task_time; /* recent time per task on this rank; 0 if unknown */
    uint64_t threshold;
} td_view_t;

typedef struct {
    size_t to_rank;
    uint64_t tasks; /* 0: keep everything */
} td_move_t;

typedef struct {
    /* If set, the loads come from an all-gather and plan() is asked once for each. Otherwise they
     * ride on other messages, and plan() is asked until it keeps everything. */
    bool works_in_rounds;
    td_move_t (*plan)(const td_view_t *view);
    /* Whether a rank takes a task from a donor whose backlog includes that task. */
    bool (*admit)(td_load_t own, uint64_t donor_backlog);
} td_policy_t;

extern const td_policy_t td_policy_demand, td_policy_fine, td_policy_scatter;

typedef enum { TD_DRAW_RANK, TD_DRAW_DEVICE } td_draw_t;

/* Scatter plans nothing. Instead each task draws a number below `choices`. */
size_t td_policy_draw(uint64_t seed, uint64_t rank, uint64_t serial, td_draw_t subject,
                      size_t choices);

/* The backlog that keeps a rank's executors busy until more tasks can arrive. */
uint64_t td_policy_window(size_t executors, td_time_t task_time);

/* A running mean, which starts at 0. */
td_time_t td_policy_learn(td_time_t mean, td_time_t sample);

/* Recent time for each task; 0 if unknown. */
typedef struct {
    td_time_t on_cpu, on_accelerator;
} td_costs_t;

/* An ANY task that the CPU could take while all accelerators are busy. */
typedef struct {
    td_costs_t costs;
    double advantage; /* the CPU's time over an accelerator's, until the CPU has run the kernel */
    size_t accelerators;
    uint64_t queued, running; /* for the accelerators; the task itself is among the queued */
    td_time_t stalled;        /* since an accelerator last started or finished a task */
} td_contest_t;

bool td_policy_cpu_helps(const td_contest_t *contest);
