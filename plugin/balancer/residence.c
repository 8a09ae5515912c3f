#include "balancer/residence.h"

#include <math.h>

/* Parts of a step. An excess of less than the first is often noise, until it has added up to the
 * last. One step alone counts for at most the second. */
#define NOTABLE 0.1
#define GROSS 0.2
#define LASTING 0.3

enum { MOST_STEPS = 16 };

static void judge(td_residence_t *residence, const td_program_step_t *last)
{
    double shares = 1 + fmax(1, last->targets);
    double theirs = (double)(residence->work - residence->earlier_work +
                             (last->targets == 0 ? TD_LEAST_IMBALANCE : 0));
    double excess = ((double)last->busy - theirs) / shares;
    double waited = (double)last->waited / shares;
    double length = fmax((double)last->busy, theirs);
    residence->has_slack = excess * shares > 2 * NOTABLE * length;
    excess = waited > 0 && -waited < excess ? -waited : excess;
    /* Transfers lengthen the other rank's step, so a move is finished in the next ones. */
    if (residence->has_moved || (residence->is_settling && excess > 0)) {
        residence->allowance = residence->is_settling ? (td_time_t)fmax(0, excess) : 0;
        residence->is_settling &= residence->has_moved;
        residence->excess = residence->steps = 0;
        return;
    }
    residence->is_settling = false;
    if (residence->steps == MOST_STEPS) {
        residence->excess -= residence->excess / residence->steps--;
    }
    residence->excess += fmax(-GROSS * length, fmin(excess, GROSS * length));
    double mean = residence->excess / ++residence->steps;
    bool is_gross = fabs(residence->excess) >= LASTING * length && fabs(excess) >= GROSS * length &&
                    excess * mean > 0;
    bool has_lasted = fabs(residence->excess) >= LASTING * length &&
                      residence->steps >= fmin(residence->moving_cost, MOST_STEPS);
    residence->allowance = (td_time_t)(is_gross ? excess : has_lasted ? mean : 0);
}

void td_residence_update(td_residence_t *residence, const td_program_step_t *last)
{
    if (residence->step == last->serial + 1) {
        return;
    }
    bool has_heard = residence->heard_step == last->serial && last->serial > 0;
    residence->allowance = 0;
    residence->has_slack = !has_heard || !residence->has_earlier;
    if (!residence->has_slack) {
        judge(residence, last);
    } else {
        residence->excess = residence->steps = 0;
    }
    if (residence->hosted_step == last->serial && last->serial > 0) { /* that returns first */
        residence->allowance = residence->allowance < 0 ? residence->allowance : 0;
        residence->has_slack = false;
    }
    residence->step = last->serial + 1;
    residence->earlier_work = residence->work;
    residence->has_earlier = has_heard;
    residence->has_moved = false;
}

void td_residence_note_work(td_residence_t *residence, td_time_t work)
{
    residence->heard_step = residence->step;
    residence->work = work;
}

void td_residence_note_move(td_residence_t *residence, td_time_t share, td_time_t transfer_time)
{
    residence->allowance -= td_residence_wants(residence, share) ? share : 0;
    residence->has_moved = true;
    residence->is_settling = share > 0;
    residence->moving_cost = fabs((double)transfer_time / (double)share);
}
