#include "balancer/restraint.h"

/* Steps that hold back before sending is tried again. */
enum { FIRST_PAUSE = 32, LONGEST_PAUSE = 512 };

/* Sending that seems to gain is checked too, when that can cost only this part of the time. */
enum { CHECKS_COST = 128, COST_OF_RECALL = 16 /* in steps */ };

static void hold_back(td_restraint_t *restraint)
{
    restraint->pause = restraint->pause == 0                  ? FIRST_PAUSE
                       : restraint->pause < LONGEST_PAUSE / 4 ? 4 * restraint->pause
                                                              : LONGEST_PAUSE;
    restraint->holds = restraint->pause;
    restraint->held = restraint->losses = 0;
}

static void learn_from_sending(td_restraint_t *restraint, td_step_record_t step)
{
    /* Quick to fall, since first steps also send what later ones find there. */
    td_time_t change = step.time - restraint->sending_time;
    restraint->sending_time += restraint->sending_for == 0 || change < 0 ? change : change / 2;
    restraint->sending_for += step.time;
    restraint->sent = step.sent;
    restraint->backlog = step.backlog;
    restraint->losses = step.sending + step.waiting >= step.sent ? restraint->losses + 1 : 0;
    bool seems_to_lose = step.has_followers ? restraint->losses >= COST_OF_RECALL
                                            : restraint->losses >= 2 || step.waiting >= step.sent;
    if ((seems_to_lose && !restraint->has_gained) ||
        restraint->sending_for >
            CHECKS_COST * step.sent * (step.has_followers ? COST_OF_RECALL : 1)) {
        hold_back(restraint);
    }
}

static void learn_from_holding(td_restraint_t *restraint, td_step_record_t step)
{
    bool is_slower = step.time > restraint->sending_time + restraint->sent / 8;
    /* A later step that is slower may only have been disturbed, or have more work. */
    if (restraint->held++ == 0) {
        restraint->has_gained = is_slower;
        restraint->pause = is_slower ? 0 : restraint->pause;
    }
    restraint->losses = is_slower ? restraint->losses + 1 : 0;
    if (restraint->has_gained || restraint->losses >= 2 || restraint->held == restraint->holds) {
        restraint->holds = restraint->losses = 0;
        restraint->sending_for = 0;
    }
}

void td_restraint_learn(td_restraint_t *restraint, td_step_record_t step)
{
    restraint->work = step.work;
    if (restraint->holds > 0 && step.sent > 0) { /* the load has changed */
        restraint->holds = restraint->losses = 0;
        restraint->sending_for = 0;
    }
    if (restraint->holds > 0) {
        learn_from_holding(restraint, step);
    } else if (step.sent > 0) {
        learn_from_sending(restraint, step);
    }
}

td_hold_t td_restraint_hold(const td_restraint_t *restraint)
{
    return restraint->holds > 0 ? (td_hold_t){2 * restraint->work, 3 * restraint->backlog / 2}
                                : (td_hold_t){0};
}
