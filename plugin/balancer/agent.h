/* agent.h: one rank's side of the predictive policy. Pure: it has no clock, lock or global,
 * and acts through callbacks.
 *
 * A rank talks to its neighbours, of which there are about 2 log2(ranks), and to the ranks that it
 * exchanges tasks with. Every message carries the sender's outlook. A rank that is about to run dry
 * says so, once; those with more to do then send it tasks, and keep it supplied. An origin that
 * could feed more ranks than it knows has a hint spread along a tree, to more ranks for as long as
 * they respond. One whose data would take too long to send by then starts before it is asked.
 */
#pragma once

#include "balancer/link_estimator.h"
#include "balancer/residence.h"

#include <stdbool.h>
#include <stddef.h>

static inline td_time_t td_time_of(double time)
{
    const double longest = (double)TD_LONGEST_TIME;
    return (td_time_t)(time > longest ? longest : time < -longest ? -longest : time);
}

/* A rank's own work. All times are predictions. */
typedef struct {
    td_time_t backlog;   /* until all that is here or arriving has run */
    td_time_t surplus;   /* the part of it that could go to other ranks */
    td_time_t remote;    /* the part that is other ranks' tasks and has not started */
    td_time_t overrun;   /* the part that is running tasks which have outlasted their prediction */
    td_time_t task_time; /* of a typical task, alone on its device */
    td_time_t reserve;   /* the backlog that a slow device needs in order to get a share; or 0 */
    td_time_t busy_for;  /* since the backlog last rose from nothing */
    td_time_t busy;      /* in all, so far */
    td_time_t occupied_for; /* beyond its backlog, by blocking regions that are yet to come */
    double width;           /* how many tasks the rank gets done in the time of one; at least 1 */
    bool is_overfed;        /* the remote tasks are much longer than their origins thought */
    bool is_guess; /* most tasks are of unknown length, and count as long as one has run so far */
} td_forecast_t;

/* A task that could move. */
typedef struct {
    td_time_t time;        /* alone on its best device here */
    size_t bytes_out;      /* that the other rank lacks */
    size_t bytes_back;     /* that it must return */
    size_t bytes_spent;    /* what of bytes_out costs this rank time, and serves no later task */
    size_t bytes_fetched;  /* its part of bytes_back that the program will ask and wait for */
    size_t bytes_settled;  /* of bytes_out, resident results that would then live there */
    size_t bytes_recalled; /* that the rank owns, and that a run here would fetch */
} td_candidate_t;

/* What it would take to finish a task here, and on another rank. */
typedef struct {
    int rank;
    td_time_t own_backlog, own_overrun, other_backlog, latency;
    double own_width, other_width;
    double pace; /* the other rank's time for a task, over this one's */
    double byte_time;
    bool sends_by_cpu;      /* and not by the network's own hardware */
    double core_distance;   /* at which the rank lends its cores, or 0; see cores/neighbours.h */
    td_time_t link_wait;    /* until a slow link is through with earlier tasks */
    td_time_t longest_haul; /* that a task may spend on a slow link; 0 for other links */
    double early_tasks; /* how many this rank could send, if the other has asked for none; else 0 */
    bool is_urgent;     /* the task should leave before this rank starts another */
    td_time_t batch;    /* how far beyond its horizon the other rank is being supplied */
    /* For a task whose results would live there. */
    td_residence_t residence;
    td_time_t dead_band; /* what it must gain at once, if that does not want it */
} td_deal_t;

/* Positive if the task should move; among such tasks, the higher the better. */
double td_deal_merit(const td_deal_t *deal, td_candidate_t task);

/* Whether it would pay to send it in every step, once its data is there. */
bool td_deal_is_worth_following(const td_deal_t *deal, td_candidate_t task);

td_terms_t td_deal_terms(const td_deal_t *deal, td_candidate_t task);

typedef struct {
    void *context;
    /* Offers deal->rank an own task of positive merit, under td_deal_terms(). False if there is
     * none. td_agent_answered() must follow. */
    bool (*offer)(void *context, const td_deal_t *deal, td_candidate_t *task_p);
    /* Returns a remote task of positive merit to its origin, which is deal->rank or can pass it
     * on to that rank. False if there is none. */
    bool (*give_back)(void *context, const td_deal_t *deal, td_candidate_t *task_p, int *origin_p);
    /* The rank must get a message. */
    void (*greet)(void *context, int rank);
    /* The rank must get a message that calls td_agent_hint() there. */
    void (*hint)(void *context, int rank, int origin, uint64_t span);
} td_actions_t;

typedef struct td_agent td_agent_t;

td_agent_t *td_agent_create(int self, int ranks);
void td_agent_destroy(td_agent_t *agent);

/* Decides what to send. Returns when it should be called again if no message comes, no task is
 * created and the forecast holds; TD_NEVER if there is no need. */
td_time_t td_agent_step(td_agent_t *agent, td_forecast_t own, td_time_t now,
                        const td_actions_t *actions);

/* The program has begun another step; this describes the last. Only `targets` is the agent's. */
void td_agent_begin_step(td_agent_t *agent, td_program_step_t last);

/* For a task whose data the rank owns: whether it should go there, and then under which terms.
 * td_agent_answered() must follow. */
bool td_agent_follows_data(td_agent_t *agent, int rank, td_forecast_t own, td_candidate_t task,
                           td_time_t now, td_terms_t *terms_p);

/* The message that was last heard from the rank holds a result. */
void td_agent_note_result(td_agent_t *agent, int rank);

/* The backlog below which the rank starts asking for tasks. */
td_time_t td_agent_horizon(const td_agent_t *agent, td_forecast_t own);

/* The time between two looks at work that brings no news. Each interrupts a kernel, so it grows
 * while no task moves. */
td_time_t td_agent_pause(const td_agent_t *agent, td_time_t now);

/* For each message that is sent, and each that arrives; the latter before its records. */
td_outlook_t td_agent_tell(td_agent_t *agent, int rank, td_forecast_t own, td_time_t now);
void td_agent_hear(td_agent_t *agent, int rank, td_outlook_t outlook, td_time_t now);

/* The origin has work to spare. This rank is to tell so many, counting itself. */
void td_agent_hint(td_agent_t *agent, int origin, uint64_t span, const td_actions_t *actions);

/* Whether a rank that it talks to is known to want tasks. */
bool td_agent_knows_hunger(const td_agent_t *agent);

/* A task of that rank has followed its data here. */
void td_agent_note_follower(td_agent_t *agent, int rank);

/* Whether to accept an offer. The forecast includes the offers accepted before it. */
bool td_agent_admit(td_agent_t *agent, td_forecast_t own, td_terms_t terms);

/* A remote task's inputs have arrived, or its outputs have left. The time is the part of the wait
 * that no earlier transfer accounts for. */
void td_agent_transferred(td_agent_t *agent, size_t bytes, td_time_t time);

/* The rank has accepted or refused an offer, which was made `round_trip` ago. */
void td_agent_answered(td_agent_t *agent, int rank, td_terms_t terms, td_time_t round_trip);

/* The rank has refused a task and holds no other, so no result will bring news of it. */
void td_agent_refused_all(td_agent_t *agent, int rank);

/* Pings have measured the link to the rank. */
void td_agent_link_measured(td_agent_t *agent, int rank, td_link_speed_t speed);

/* The rank lacks memory or code, and gets no offers before this time. */
void td_agent_rest(td_agent_t *agent, int rank, td_time_t until);

/* A task has taken the rank `time`, and would have taken `own_time` here. */
void td_agent_timed(td_agent_t *agent, int rank, td_time_t own_time, td_time_t time);

/* Whether the rank has a task only so that it can be timed again. */
bool td_agent_is_probing(td_agent_t *agent, int rank);

/* As in td_deal_t. */
double td_agent_pace(td_agent_t *agent, int rank);
