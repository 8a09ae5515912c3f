/* policy.h: which tasks move where. Pure: a policy decides, and the progress thread acts. */
#pragma once

#include "support/sleep.h"
#include "task/task.h"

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
    /* Whether a rank takes a task from an origin whose backlog includes that task. */
    bool (*admit)(td_load_t own, uint64_t origin_backlog);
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

/* A device, or some threads of the CPU, as far as one task is concerned. Times in nanoseconds. */
typedef struct {
    double busy; /* until it could start on the task */
    double time; /* that it would then need; positive */
    int lanes;   /* such tasks that it runs side by side */
} td_worker_t;

/* A queued task that several devices may run, as seen by one of them that has an idle executor. */
typedef struct {
    td_worker_t self;
    const td_worker_t *rivals;
    size_t rival_count;
    uint64_t queued;    /* for the rivals; the task itself is among them */
    double passed_over; /* time that the rivals have worked since this device last had a task */
    bool is_exploring;  /* the task would wait behind the first of its kernel on this device */
} td_contest_t;

bool td_policy_takes(const td_contest_t *contest);

/* Work that is overdue is taken to need as long again as it is late, so that a stalled device
 * soon loses every contest. */
double td_policy_time_left(double expected, double elapsed);

/* How many of the CPU's threads a kernel keeps busy, at least 1. `default_teams` is that of
 * OMP_NUM_TEAMS, or 0. */
int td_policy_width(const td_launch_t *launch, td_forking_t forking, int default_teams,
                    int threads);
