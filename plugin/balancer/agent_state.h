/* agent_state.h: the state that the parts of the predictive policy share. */
#pragma once

#include "balancer/contacts.h"

/* A rank is slow, or fast, if its pace is off by this factor. */
#define NOTABLE_PACE 1.3

/* The ranks that take this one's tasks, without the slow ones. Rates are in this rank's units. */
typedef struct {
    double rate, work;
    size_t members;
    td_time_t counted_at;
} td_crew_t;

struct td_agent {
    int self, ranks;
    td_contacts_t contacts;
    td_trend_t round_trip, byte_time, transfer_time, offer_bytes;
    td_trend_t pace;         /* of the ranks that have run this one's tasks */
    td_time_t latest_finish; /* the largest backlog of a known origin, at the last step */
    td_time_t link_free_at;  /* the slow links are taken to be one, the node's own */
    td_time_t traded_at;     /* when it last sent or admitted a task, or first had work; or 0 */
    bool has_admitted;       /* since the last step */
    td_program_step_t last_step;
    int targets; /* of this step */
    td_crew_t crew;
    struct {
        int stride, cursor;
        size_t recruits; /* since the last hint */
        td_time_t sent_at;
    } hints;
};

/* One step's inputs, and when the next is due. */
typedef struct {
    td_agent_t *agent;
    td_forecast_t own; /* follows the tasks that leave */
    td_time_t now, due;
    const td_actions_t *actions;
} td_step_t;

static inline void td_step_again_in(td_step_t *step, td_time_t delay)
{
    td_time_t due = step->now + (delay > 100 * TD_MICROSECOND ? delay : 100 * TD_MICROSECOND);
    step->due = due < step->due ? due : step->due;
}

/* In agent_offers.c. */
void td_step_offer(td_step_t *step);
void td_step_give_back(td_step_t *step);
