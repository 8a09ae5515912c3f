/* How a simulated rank runs its tasks, and what it predicts of them. */
#include "rank.h"

#include <stdlib.h>

void sim_queue_push(sim_queue_t *queue, sim_task_t *task)
{
    td_list_append(&queue->tasks, &task->link);
    queue->count++;
    queue->size += task->work.size;
    queue->agreed_time += task->terms.time;
}

sim_task_t *sim_queue_remove(sim_queue_t *queue, sim_task_t *task)
{
    td_list_remove(&task->link);
    queue->count--;
    queue->size -= task->work.size;
    queue->agreed_time -= task->terms.time;
    return task;
}

static sim_task_t *first_of(const td_link_t *tasks)
{
    return td_list_is_empty(tasks) ? NULL : TD_CONTAINER(tasks->next, sim_task_t, link);
}

sim_task_t *sim_queue_pop(sim_queue_t *queue)
{
    sim_task_t *task = first_of(&queue->tasks);
    return task != NULL ? sim_queue_remove(queue, task) : NULL;
}

td_time_t sim_executor_count(const sim_rank_t *rank)
{
    return rank->fixed.count + rank->remote.count + rank->movable.count + rank->arriving.count +
           (rank->running != NULL);
}

static void finish(sim_rank_t *rank)
{
    sim_task_t *task = rank->running;
    rank->running = NULL;
    rank->last_time = task->took;
    td_trend_add(&rank->time_per_size, (double)task->took / (double)task->work.size);
    if (task->origin == rank->self) {
        task->completions++;
        task->completed_at = rank->now;
    } else {
        task->has_run_elsewhere = true;
        sim_queue_push(&rank->finished, task);
    }
}

static void start_next(sim_rank_t *rank)
{
    sim_queue_t *queue = rank->fixed.count > 0    ? &rank->fixed
                         : rank->remote.count > 0 ? &rank->remote
                                                  : &rank->movable;
    sim_task_t *task = rank->running = sim_queue_pop(queue);
    if (task != NULL) {
        task->runs++;
        task->took = (td_time_t)((double)task->work.time * rank->slowness);
        rank->started_at = rank->now;
        rank->ends_at = rank->now + task->took;
    }
}

td_time_t sim_executor_advance(sim_rank_t *rank)
{
    if (sim_executor_count(rank) == 0) {
        rank->busy_since = rank->now;
    }
    sim_task_t *next = NULL;
    while ((next = first_of(&rank->unborn)) != NULL && next->work.created_at <= rank->now) {
        td_list_remove(&next->link);
        sim_queue_push(next->work.is_fixed ? &rank->fixed : &rank->movable, next);
    }
    if (rank->running != NULL && rank->ends_at <= rank->now) {
        finish(rank);
    }
    if (rank->running == NULL) {
        start_next(rank);
    }
    return sim_earlier(next != NULL ? next->work.created_at : TD_NEVER,
                       rank->running != NULL ? rank->ends_at : TD_NEVER);
}

static td_time_t predict(const sim_rank_t *rank, const sim_queue_t *queue)
{
    if (rank->time_per_size.value > 0) {
        return (td_time_t)((double)queue->size * rank->time_per_size.value);
    }
    if (queue->agreed_time > 0) {
        return queue->agreed_time;
    }
    if (rank->time_per_size_elsewhere.value > 0) {
        return (td_time_t)((double)queue->size * rank->time_per_size_elsewhere.value);
    }
    return queue->count * (1 + (rank->running != NULL ? rank->now - rank->started_at : 0));
}

td_time_t sim_executor_predict(const sim_rank_t *rank, const sim_task_t *task)
{
    sim_queue_t alone = {.count = 1, .size = task->work.size, .agreed_time = task->terms.time};
    return predict(rank, &alone);
}

td_forecast_t sim_executor_forecast(const sim_rank_t *rank)
{
    td_forecast_t own = {.surplus = predict(rank, &rank->movable),
                         .remote = predict(rank, &rank->remote),
                         .busy_for = rank->now - rank->busy_since,
                         .width = 1};
    own.backlog =
        predict(rank, &rank->fixed) + own.surplus + own.remote + rank->arriving.agreed_time;
    td_time_t total = own.backlog, count = sim_executor_count(rank);
    bool knows = rank->time_per_size.value > 0 || rank->time_per_size_elsewhere.value > 0;
    td_time_t unknown = knows ? 0 : rank->fixed.count + rank->movable.count;
    if (rank->running != NULL) {
        td_time_t time = sim_executor_predict(rank, rank->running);
        bool is_unknown = !knows && rank->running->origin == rank->self;
        td_time_t left = (is_unknown ? 0 : time) - (rank->now - rank->started_at);
        own.backlog += 1 + llabs(left);
        own.overrun = sim_later(-left, 0);
        total += time;
        unknown += is_unknown;
    }
    own.task_time = count > 0 ? total / count : rank->last_time;
    own.is_guess = 2 * unknown > count;
    return own;
}
