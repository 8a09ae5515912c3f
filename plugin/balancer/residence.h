/* residence.h: how much of a rank's resident work should live on one other rank. Pure.
 *
 * A task follows its data, so moving the data decides on all later steps, and costs many times what
 * one step can gain. It therefore moves only for an imbalance that is gross, or that has lasted.
 */
#pragma once

#include "support/sleep.h"

#include <stdbool.h>

/* With any task that follows its data, both progress threads wake twice in each step. That costs
 * up to half of this, and balancing gains half of the difference between the ranks. */
#define TD_LEAST_IMBALANCE (2400 * TD_MICROSECOND)

/* One step of the program, on this rank. */
typedef struct {
    uint64_t serial; /* from 1 */
    td_time_t ended;
    td_time_t busy;
    td_time_t waited; /* for the results of other ranks, with nothing to run */
    int targets;      /* that ran its tasks */
} td_program_step_t;

/* Starts as all zeros. */
typedef struct {
    /* The work that may move there in this step; if negative, that should come back. */
    td_time_t allowance;
    bool has_slack; /* the rank was idle for a good part of the last step, or may have been */

    uint64_t step, heard_step;    /* the latest seen, and the latest with news */
    uint64_t hosted_step;         /* the latest in which its own data has lived here */
    td_time_t work, earlier_work; /* that the rank had been given by then, and a step before */
    bool has_earlier, has_moved, is_settling;
    double excess; /* summed over the steps since data last moved */
    int steps;
    double moving_cost; /* of a task's data, in units of its time */
} td_residence_t;

/* Before any other use in a step. `last` is the step before. */
void td_residence_update(td_residence_t *residence, const td_program_step_t *last);

/* The rank has by now had that much work of all kinds. The last such news in a step counts. */
void td_residence_note_work(td_residence_t *residence, td_time_t work);

/* A task with that share of this rank's time takes its data there, or with a negative one back. */
void td_residence_note_move(td_residence_t *residence, td_time_t share, td_time_t transfer_time);

/* Whether such a task should, or one the other way. */
static inline bool td_residence_wants(const td_residence_t *residence, td_time_t share)
{
    return share > 0 ? 5 * residence->allowance >= 3 * share
                     : 5 * residence->allowance <= 3 * share;
}
