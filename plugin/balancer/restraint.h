/* restraint.h: whether sending makes a program's steps shorter, and holding back if it does not.
 * Pure.
 *
 * The cost model prices one task. It cannot know what its move does to the other rank's host code,
 * or to the memory that both ranks share. So a rank that seems to lose by sending keeps the tasks
 * of its next step, and goes on so while its steps are no slower for it.
 */
#pragma once

#include "support/sleep.h"

#include <stdbool.h>

/* From the first of some deferred tasks, over the wait for them, to the first of the next ones. */
typedef struct {
    td_time_t time;
    td_time_t work;    /* of all its tasks, on this rank */
    td_time_t sent;    /* the part that ran elsewhere */
    td_time_t backlog; /* the largest at which it sent */
    td_time_t sending;
    td_time_t waiting;  /* for results, resident data and MPI */
    bool has_followers; /* whose data a check would have to bring back */
} td_step_record_t;

/* For steps that are alike. Starts as all zeros. */
typedef struct td_restraint {
    td_time_t sending_time, sent, backlog; /* of a recent step that sent */
    td_time_t sending_for; /* the time of such steps, since the last that held back */
    td_time_t work;        /* of the last step */
    int losses;            /* steps in a row that lost more than they sent */
    int held, holds;       /* steps that have held back, and that are to */
    int pause;             /* the last value of `holds` */
    bool has_gained;       /* a step that held back was slower */
} td_restraint_t;

void td_restraint_learn(td_restraint_t *restraint, td_step_record_t step);

/* The next step keeps its tasks only while it resembles those that lost. Zeros if not at all. */
typedef struct {
    td_time_t time;    /* well beyond what its tasks should take */
    td_time_t backlog; /* well above that at which those steps sent */
} td_hold_t;

td_hold_t td_restraint_hold(const td_restraint_t *restraint);
