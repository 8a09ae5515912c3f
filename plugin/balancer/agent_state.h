/* agent_state.h: what the two halves of agent.h share: agent.c, which hears and tells, and
 * agent_offers.c, which sends tasks. */
#pragma once

#include "balancer/agent.h"
#include "scheduler/trend.h"
#include "support/array.h"

/* What this rank believes of another that it talks to. */
typedef struct {
    int rank;
    bool is_neighbour, has_spoken;
    td_outlook_t heard;
    td_time_t heard_at;
    td_time_t unanswered; /* offered to it, and not yet part of what was heard */
    td_time_t fed_at, rest_until;
    td_link_speed_t link;
    td_residence_t residence;
    uint64_t result_step; /* the latest in which it has returned a result */
    td_trend_t pace;
    td_time_t warned_at; /* when the pace that it tells of last changed */
    int probes;          /* since it last seemed to become much slower */
    bool is_probed;      /* the next of its times is to decide its pace */
    bool is_listed_hungry, is_listed_fed;
    bool knows_hunger; /* it believes that this rank wants tasks */
} td_contact_t;

typedef TD_ARRAY(td_contact_t *) td_contact_list_t;

typedef struct {
    void *by_rank;
    /* Those that this rank keeps informed: its neighbours, and then its latest other origins. */
    td_contact_list_t informed;
    size_t neighbour_count;
    td_contact_list_t hungry, fed; /* may hold some that no longer are */
} td_contacts_t;

/* Adds the contact if it is new. It lasts as long as the others. */
td_contact_t *td_contacts_find(td_contacts_t *contacts, int rank);

void td_contacts_note_offer(td_contacts_t *contacts, td_contact_t *contact, td_time_t now);

static inline bool td_contact_is_hungry(const td_contact_t *contact)
{
    return contact->heard.backlog < contact->heard.horizon;
}

/* If it has worked steadily since it was last heard. */
static inline td_time_t td_contact_backlog(const td_contact_t *contact, td_time_t now)
{
    td_time_t left = contact->heard.backlog - (now - contact->heard_at);
    return (left > 0 ? left : 0) + contact->unanswered;
}

/* Only an origin can measure it. */
static inline double td_contact_pace(const td_contact_t *contact)
{
    return td_trend_or(&contact->pace, contact->heard.pace > 0 ? 1 / contact->heard.pace : 1);
}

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
