/* Whether one task finishes sooner on another rank. */
#include "balancer/agent.h"

#include <math.h>

/* What offering a task and taking its result costs its own rank. */
#define HANDLING (4.0 * TD_MICROSECOND)
#define COPY_TIME 0.2 /* for a byte; a measure that is too high would stop its own correction */

/* What it costs beyond that to have the task run elsewhere in every step. */
#define FOLLOWING (16.0 * TD_MICROSECOND)

/* Predictions are not exact, and without these margins balanced work would change sides. */
#define TASK_MARGIN 0.25
#define BACKLOG_MARGIN 0.1
#define COPY_MARGIN 0.5

/* A move at a loss needs a hold-up this many times as long, or any hiccup would start one. */
#define STUCK_FACTOR 16

static double outward_time(const td_deal_t *deal, td_candidate_t task)
{
    return (double)task.bytes_out * deal->byte_time;
}

static double homeward_time(const td_deal_t *deal, td_candidate_t task)
{
    return (double)task.bytes_back * deal->byte_time + (double)deal->latency / 2;
}

/* From its start there until its result is back. */
static double time_there(const td_deal_t *deal, td_candidate_t task)
{
    return (double)task.time * deal->pace + homeward_time(deal, task);
}

static double finish_here(const td_deal_t *deal, td_candidate_t task)
{
    return (double)deal->own_backlog + (double)task.time * (1 - 1 / deal->own_width);
}

/* A rank that has not asked gets a task only if it runs dry before the surplus could be sent. */
static double longest_wait(const td_deal_t *deal, td_candidate_t task)
{
    double wait = finish_here(deal, task) - time_there(deal, task);
    double time_to_send = deal->early_tasks * (HANDLING + outward_time(deal, task));
    return time_to_send > 0 ? fmin(wait, time_to_send) : wait;
}

/* What this rank copies, and a fetch, which nothing overlaps. */
static double burden_of(const td_deal_t *deal, td_candidate_t task)
{
    return HANDLING + (double)(task.bytes_spent + task.bytes_back) * COPY_TIME +
           (double)task.bytes_fetched * fmax(0, deal->byte_time - COPY_TIME);
}

static double merit_of(const td_deal_t *deal, td_candidate_t task)
{
    double arrival = (double)deal->link_wait + (double)deal->latency / 2 + outward_time(deal, task);
    double start = fmax((double)deal->other_backlog * (1 + BACKLOG_MARGIN), arrival);
    double finish = start + time_there(deal, task);
    double margin = TASK_MARGIN * (double)task.time * fmin(deal->pace, 1);
    double relief = (double)task.time / deal->own_width;
    double burden = burden_of(deal, task);
    if (start >= longest_wait(deal, task) ||
        (deal->longest_haul > 0 &&
         arrival + homeward_time(deal, task) > (double)deal->longest_haul)) {
        return 0;
    }
    /* Behind a task that shows no sign of ending, even a tiny one is better off elsewhere. */
    if (finish + margin >= finish_here(deal, task) ||
        (relief <= burden + COPY_MARGIN * (burden - HANDLING) &&
         finish + STUCK_FACTOR * burden >= (double)deal->own_overrun)) {
        return 0;
    }
    /* Long tasks go first, so that the short ones even out the end. */
    return relief * relief / (relief + burden + outward_time(deal, task));
}

/* Data that is known to belong there pays for its transfer in later steps. Beyond one task, it goes
 * only in time that the step has to spare. */
static td_deal_t for_settling(td_deal_t deal, td_candidate_t *task)
{
    td_time_t share = 1 + td_time_of((double)task->time / deal.own_width);
    bool belongs = deal.longest_haul == 0 && td_residence_wants(&deal.residence, share);
    if (task->bytes_settled > 0 && !belongs) {
        /* The first copy also pays for fresh memory, which no earlier one may have shown. */
        deal.own_backlog -= TD_LEAST_IMBALANCE + td_time_of(fmax((double)deal.dead_band,
                                                                 outward_time(&deal, *task) / 2));
    } else if (!deal.residence.has_moved) {
        task->bytes_out -= task->bytes_settled;
    }
    return deal;
}

bool td_deal_is_worth_following(const td_deal_t *deal, td_candidate_t task)
{
    double cost = FOLLOWING + burden_of(deal, task);
    return (double)task.time / deal->own_width > cost ||
           (double)deal->own_overrun > STUCK_FACTOR * (cost + (double)deal->latency);
}

double td_deal_merit(const td_deal_t *deal, td_candidate_t task)
{
    td_deal_t terms = for_settling(*deal, &task);
    return task.bytes_settled == 0 || td_deal_is_worth_following(deal, task)
               ? merit_of(&terms, task)
               : 0;
}

td_terms_t td_deal_terms(const td_deal_t *deal, td_candidate_t task)
{
    double share = (double)task.time * deal->pace / deal->other_width;
    return (td_terms_t){.time = 1 + td_time_of(fmax(share, outward_time(deal, task))),
                        .deadline = td_time_of(longest_wait(deal, task)),
                        .batch = deal->batch,
                        .is_urgent = deal->is_urgent,
                        .is_early = deal->early_tasks > 0};
}
