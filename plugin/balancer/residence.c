#include "balancer/residence.h"

#include <math.h>

/* Parts of a step. Less than the first is often noise, until it has added up to the second. */
#define GROSS 0.2
#define LASTING 0.3

enum { MOST_STEPS = 16 };

static void judge(td_residence_t *residence, const td_program_step_t *last)
{
    double theirs = (double)(residence->work - residence->earlier_work);
    double excess = ((double)last->busy - theirs) / (1 + last->targets);
    double waited = (double)last->waited / (1 + last->targets);
    excess = waited > 0 && -waited < excess ? -waited : excess;
    double length = fmax((double)last->busy, theirs);
    if (residence->steps == MOST_STEPS) {
        residence->excess -= residence->excess / residence->steps--;
    }
    residence->excess += fmax(-GROSS * length, fmin(excess, GROSS * length));
    double mean = residence->excess / ++residence->steps;
    bool is_gross = fabs(residence->excess) >= 1.99 * GROSS * length &&
                    fabs(excess) >= GROSS * length && excess * mean > 0;
    bool has_lasted = fabs(residence->excess) >= LASTING * length &&
                      residence->steps >= fmin(2 * residence->moving_cost, MOST_STEPS);
    residence->allowance = (td_time_t)(is_gross ? excess : has_lasted ? mean : 0);
}

void td_residence_update(td_residence_t *residence, const td_program_step_t *last)
{
    if (residence->step == last->serial + 1) {
        return;
    }
    bool has_result = residence->result_step == last->serial && last->serial > 0;
    residence->allowance = 0;
    residence->is_measured = has_result;
    /* The transfers have lengthened a step in which data moved. */
    if (has_result && residence->has_earlier && !residence->has_moved) {
        judge(residence, last);
    } else {
        residence->excess = residence->steps = 0;
    }
    residence->step = last->serial + 1;
    residence->earlier_work = residence->work;
    residence->has_earlier = has_result;
    residence->has_moved = false;
}

bool td_residence_note_result(td_residence_t *residence, td_time_t work)
{
    bool is_first = residence->result_step != residence->step;
    residence->result_step = residence->step;
    residence->work = work;
    return is_first;
}

void td_residence_note_move(td_residence_t *residence, td_time_t share, td_time_t transfer_time)
{
    residence->allowance -= td_residence_wants(residence, share) ? share : 0;
    residence->has_moved = true;
    residence->moving_cost = fabs((double)transfer_time / (double)share);
}
