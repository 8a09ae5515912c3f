/* How simulated ranks send tasks: offer, answer, inputs, and result or return. */
#include "rank.h"

enum { MOST_CANDIDATES = 8, MOST_RETURNS = 3, DESCRIPTION_BYTES = 256 };

static void post(sim_rank_t *rank, int to, sim_kind_t kind, sim_task_t *task, size_t bytes)
{
    sim_progress_post(rank, to, (sim_record_t){.kind = kind, .task = task}, bytes);
}

static sim_task_t *take_best(sim_rank_t *rank, sim_queue_t *queue, const td_deal_t *deal,
                             td_candidate_t *candidate_p)
{
    sim_task_t *best = NULL;
    double best_merit = 0;
    td_link_t *link = queue->tasks.previous;
    for (int i = 0; i < MOST_CANDIDATES && link != &queue->tasks; i++, link = link->previous) {
        sim_task_t *task = TD_CONTAINER(link, sim_task_t, link);
        td_candidate_t candidate = {.time = sim_executor_predict(rank, task)};
        if (task->origin != deal->rank) {
            candidate.bytes_out = task->work.bytes_out;
            candidate.bytes_spent = deal->sends_by_cpu ? task->work.bytes_out : 0;
            candidate.bytes_back = task->work.bytes_back;
        }
        double merit = td_deal_merit(deal, candidate);
        if (merit > best_merit) {
            best = task;
            best_merit = merit;
            *candidate_p = candidate;
        }
    }
    return best != NULL ? sim_queue_remove(queue, best) : NULL;
}

static bool offer(void *context, const td_deal_t *deal, td_candidate_t *task_p)
{
    sim_rank_t *rank = context;
    sim_task_t *task = take_best(rank, &rank->movable, deal, task_p);
    if (task != NULL) {
        task->terms = td_deal_terms(deal, *task_p);
        task->offered_at = rank->now;
        post(rank, deal->rank, SIM_OFFER, task, DESCRIPTION_BYTES);
    }
    return task != NULL;
}

static bool give_back(void *context, const td_deal_t *deal, td_candidate_t *task_p, int *origin_p)
{
    sim_rank_t *rank = context;
    sim_task_t *task = take_best(rank, &rank->remote, deal, task_p);
    if (task != NULL) {
        *origin_p = task->origin;
        post(rank, task->origin, SIM_RETURN, task, 0);
    }
    return task != NULL;
}

static void greet(void *context, int to)
{
    post(context, to, SIM_GREETING, NULL, 0);
}

static void hint(void *context, int to, int origin, uint64_t span)
{
    sim_progress_post(context, to, (sim_record_t){SIM_HINT, NULL, origin, span}, 0);
}

td_actions_t sim_loans_actions(sim_rank_t *rank)
{
    return (td_actions_t){rank, offer, give_back, greet, hint};
}

static void answer(sim_rank_t *rank, sim_task_t *task)
{
    bool is_admitted = td_agent_admit(rank->agent, sim_executor_forecast(rank), task->terms);
    if (is_admitted) {
        task->trips++;
        task->accepted_at = rank->now;
        sim_queue_push(&rank->arriving, task);
    }
    post(rank, task->origin, is_admitted ? SIM_ACCEPT : SIM_REFUSE, task, 0);
}

static void take_inputs(sim_rank_t *rank, sim_task_t *task)
{
    td_time_t since = sim_later(task->accepted_at, rank->transferred_at);
    td_agent_transferred(rank->agent, task->work.bytes_out, rank->now - since);
    rank->transferred_at = rank->now;
    sim_queue_push(&rank->remote, sim_queue_remove(&rank->arriving, task));
}

static void queue_again(sim_rank_t *rank, sim_task_t *task)
{
    task->terms = (td_terms_t){0};
    sim_queue_push(task->returns < MOST_RETURNS ? &rank->movable : &rank->fixed, task);
}

static void learn_from(sim_rank_t *rank, int from, const sim_task_t *task)
{
    if (rank->time_per_size.value > 0) {
        td_agent_timed(rank->agent, from, sim_executor_predict(rank, task), task->took);
    } else {
        double time = (double)task->took / td_agent_pace(rank->agent, from);
        td_trend_add(&rank->time_per_size_elsewhere, time / (double)task->work.size);
    }
}

void sim_loans_read(sim_rank_t *rank, int from, sim_record_t record)
{
    sim_task_t *task = record.task;
    td_actions_t actions = sim_loans_actions(rank);
    switch (record.kind) {
    case SIM_GREETING:
        break;
    case SIM_HINT:
        td_agent_hint(rank->agent, record.origin, record.span, &actions);
        break;
    case SIM_OFFER:
        answer(rank, task);
        break;
    case SIM_ACCEPT:
        td_agent_answered(rank->agent, from, task->terms, rank->now - task->offered_at);
        post(rank, from, SIM_INPUTS, task, task->work.bytes_out);
        break;
    case SIM_REFUSE:
        td_agent_answered(rank->agent, from, task->terms, rank->now - task->offered_at);
        queue_again(rank, task);
        break;
    case SIM_INPUTS:
        take_inputs(rank, task);
        break;
    case SIM_RESULT:
        learn_from(rank, from, task);
        break;
    case SIM_OUTPUTS:
        task->completions++;
        task->completed_at = rank->now;
        break;
    case SIM_RETURN:
        task->returns++;
        queue_again(rank, task);
        break;
    }
}

void sim_loans_send_results(sim_rank_t *rank)
{
    for (sim_task_t *task = NULL; (task = sim_queue_pop(&rank->finished)) != NULL;) {
        post(rank, task->origin, SIM_RESULT, task, 0);
        post(rank, task->origin, SIM_OUTPUTS, task, task->work.bytes_back);
    }
}
