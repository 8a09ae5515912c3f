/* rank.h: the model of a rank. It drives its agent as the runtime does, with one executor and one
 * progress thread. */
#pragma once

#include "balancer/agent.h"
#include "job.h"
#include "scheduler/trend.h"
#include "support/array.h"
#include "support/list.h"

typedef struct {
    td_link_t link;
    sim_work_t work;
    int origin, trips, returns, runs, completions;
    bool has_run_elsewhere;
    td_terms_t terms;
    td_time_t offered_at, accepted_at, took, completed_at;
} sim_task_t;

typedef enum {
    SIM_GREETING,
    SIM_HINT,
    SIM_ACCEPT,
    SIM_REFUSE,
    SIM_OFFER, /* this and the rest are no control traffic */
    SIM_INPUTS,
    SIM_RESULT,
    SIM_OUTPUTS,
    SIM_RETURN
} sim_kind_t;

typedef struct {
    sim_kind_t kind;
    sim_task_t *task;
    int origin;
    uint64_t span;
} sim_record_t;

typedef struct {
    td_link_t link;
    int from, to;
    bool is_bulk; /* one task's data, without an outlook */
    size_t bytes;
    td_time_t leaves_at;
    td_outlook_t outlook;
    TD_ARRAY(sim_record_t) records;
} sim_message_t;

typedef struct {
    td_link_t tasks;
    td_time_t count, size, agreed_time; /* sums over the tasks */
} sim_queue_t;

typedef struct {
    size_t control;
    td_time_t sent_at;
} sim_tally_t;

typedef struct {
    int self;
    sim_machine_t machine;
    td_agent_t *agent;
    td_time_t now, timer;

    /* The executor. */
    double slowness;
    td_trend_t time_per_size, time_per_size_elsewhere;
    td_link_t unborn;
    sim_queue_t fixed, remote, movable, arriving, finished;
    sim_task_t *running;
    td_time_t started_at, ends_at, busy_since, last_time;

    /* The progress thread. */
    td_link_t inbox, outbox;
    void *outbox_by_rank;
    td_time_t due, free_at, moved_at, transferred_at, count_at_step;

    sim_tally_t tally;
} sim_rank_t;

/* Does what is due by now, and returns when there is more; TD_NEVER if nothing is planned. */
td_time_t sim_rank_advance(sim_rank_t *rank, td_time_t now);

/* Takes ownership. */
void sim_rank_deliver(sim_rank_t *rank, sim_message_t *message, td_time_t now);

/* In executor.c. */
void sim_queue_push(sim_queue_t *queue, sim_task_t *task);
sim_task_t *sim_queue_remove(sim_queue_t *queue, sim_task_t *task);
sim_task_t *sim_queue_pop(sim_queue_t *queue); /* NULL if it is empty */
td_time_t sim_executor_advance(sim_rank_t *rank);
td_time_t sim_executor_count(const sim_rank_t *rank);
td_time_t sim_executor_predict(const sim_rank_t *rank, const sim_task_t *task);
td_forecast_t sim_executor_forecast(const sim_rank_t *rank);

/* In outgoing.c. */
td_actions_t sim_loans_actions(sim_rank_t *rank);
void sim_loans_read(sim_rank_t *rank, int from, sim_record_t record);
void sim_loans_send_results(sim_rank_t *rank);

/* In progress.c. The record leaves at the end of the step. */
void sim_progress_post(sim_rank_t *rank, int to, sim_record_t record, size_t bytes);

static inline td_time_t sim_earlier(td_time_t a, td_time_t b)
{
    return a < b ? a : b;
}

static inline td_time_t sim_later(td_time_t a, td_time_t b)
{
    return a > b ? a : b;
}
