/* contest.h: which of this rank's devices takes a task. Pure. */
#pragma once

#include "task/task.h"

typedef enum { TD_DRAW_RANK, TD_DRAW_DEVICE } td_draw_t;

/* Under the scatter policy, each task draws a number below `choices`. */
size_t td_contest_draw(uint64_t seed, td_uid_t uid, td_draw_t subject, size_t choices);

/* A running mean, which starts at 0. */
td_time_t td_contest_learn(td_time_t mean, td_time_t sample);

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

bool td_contest_takes(const td_contest_t *contest);

/* Work that is overdue is taken to need as long again as it is late, so that a stalled device
 * soon loses every contest. */
double td_contest_time_left(double expected, double elapsed);

/* How many of the CPU's threads a kernel keeps busy, at least 1. `default_teams` is that of
 * OMP_NUM_TEAMS, or 0. */
int td_contest_width(const td_launch_t *launch, td_forking_t forking, int default_teams,
                     int threads);
