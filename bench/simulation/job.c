#include "agenda.h"
#include "network.h"

#include <stdlib.h>

const sim_machine_t sim_one_node = {.message_time = 1 * TD_MICROSECOND,
                                    .record_time = TD_MICROSECOND / 2,
                                    .wake_time = 30 * TD_MICROSECOND};
const sim_machine_t sim_cluster = {.message_time = 2 * TD_MICROSECOND,
                                   .record_time = 1 * TD_MICROSECOND,
                                   .wake_time = 30 * TD_MICROSECOND,
                                   .longest_nap = 2 * TD_MILLISECOND};

struct sim_job {
    sim_rank_t *ranks;
    int count;
    td_time_t start;
    TD_ARRAY(sim_task_t *) tasks;
};

sim_job_t *sim_job_create(int ranks, sim_machine_t machine)
{
    sim_job_t *job = td_allocate(sizeof *job);
    *job = (sim_job_t){td_allocate(ranks * sizeof *job->ranks), ranks, .start = TD_SECOND};
    for (int self = 0; self < ranks; self++) {
        sim_rank_t *rank = &job->ranks[self];
        *rank = (sim_rank_t){.self = self,
                             .machine = machine,
                             .agent = td_agent_create(self, ranks),
                             .slowness = 1,
                             .due = TD_NEVER,
                             /* Ranks do not poll in step. */
                             .free_at = 1236067L * self % (machine.longest_nap + 1)};
        td_link_t *lists[] = {&rank->unborn,         &rank->inbox,         &rank->outbox,
                              &rank->fixed.tasks,    &rank->remote.tasks,  &rank->movable.tasks,
                              &rank->arriving.tasks, &rank->finished.tasks};
        for (size_t i = 0; i < sizeof lists / sizeof(td_link_t *); i++) {
            td_list_init(lists[i]);
        }
    }
    return job;
}

static void drop_tasks(sim_job_t *job)
{
    while (job->tasks.count > 0) {
        free(job->tasks.items[--job->tasks.count]);
    }
}

void sim_job_destroy(sim_job_t *job)
{
    for (int self = 0; self < job->count; self++) {
        td_agent_destroy(job->ranks[self].agent);
    }
    drop_tasks(job);
    free((void *)job->tasks.items);
    free(job->ranks);
    free(job);
}

void sim_job_slow_down(sim_job_t *job, int rank, double factor)
{
    job->ranks[rank].slowness = factor;
}

void sim_job_add(sim_job_t *job, int rank, sim_work_t work)
{
    work.time = work.time > 0 ? work.time : work.size;
    work.created_at += job->start;
    sim_task_t *task = td_allocate(sizeof *task);
    *task = (sim_task_t){.work = work, .origin = rank};
    td_list_append(&job->ranks[rank].unborn, &task->link);
    TD_ARRAY_PUSH(&job->tasks, task);
}

/* When the last rank would be done with its own tasks, or with those that cannot move. */
static td_time_t time_at_home(const sim_job_t *job, bool only_fixed)
{
    td_time_t latest = job->start;
    for (int self = 0; self < job->count; self++) {
        td_time_t end = 0;
        TD_LIST_FOR_EACH (link, &job->ranks[self].unborn) {
            sim_work_t work = TD_CONTAINER(link, sim_task_t, link)->work;
            if (work.is_fixed || !only_fixed) {
                end = sim_later(end, work.created_at) +
                      (td_time_t)((double)work.time * job->ranks[self].slowness);
            }
        }
        latest = sim_later(latest, end);
    }
    return latest - job->start;
}

static int compare_creation(const void *left, const void *right)
{
    td_time_t a = (*(sim_task_t *const *)left)->work.created_at;
    td_time_t b = (*(sim_task_t *const *)right)->work.created_at;
    return (a > b) - (a < b);
}

/* On one device that is as fast as all ranks together. */
static td_time_t time_if_pooled(sim_job_t *job)
{
    double speed = 0, end = 0;
    for (int self = 0; self < job->count; self++) {
        speed += 1 / job->ranks[self].slowness;
    }
    if (job->tasks.count > 0) {
        qsort((void *)job->tasks.items, job->tasks.count, sizeof(sim_task_t *), compare_creation);
    }
    for (size_t i = 0; i < job->tasks.count; i++) {
        sim_work_t work = job->tasks.items[i]->work;
        double created_at = (double)(work.created_at - job->start);
        end = (end > created_at ? end : created_at) + (double)work.time / speed;
    }
    return (td_time_t)end;
}

static void add_up_tasks(const sim_job_t *job, sim_outcome_t *outcome)
{
    for (size_t i = 0; i < job->tasks.count; i++) {
        const sim_task_t *task = job->tasks.items[i];
        td_time_t time = task->completed_at - job->start;
        outcome->time = sim_later(outcome->time, time);
        outcome->last_movable = sim_later(outcome->last_movable, task->work.is_fixed ? 0 : time);
        outcome->tasks++;
        outcome->moved += task->has_run_elsewhere;
        outcome->returns += task->returns;
        outcome->faults += task->runs != 1 || task->completions != 1;
        outcome->most_trips = task->trips > outcome->most_trips ? task->trips : outcome->most_trips;
    }
}

static void add_up_ranks(sim_job_t *job, sim_outcome_t *outcome)
{
    for (sim_rank_t *rank = job->ranks; rank < job->ranks + job->count; rank++) {
        outcome->last_message = sim_later(outcome->last_message, rank->tally.sent_at - job->start);
        outcome->mean_control += (double)rank->tally.control / job->count;
        if (rank->tally.control > outcome->most_control) {
            outcome->most_control = rank->tally.control;
        }
        rank->tally = (sim_tally_t){0};
    }
}

sim_outcome_t sim_job_run(sim_job_t *job)
{
    sim_outcome_t outcome = {.ideal = sim_later(time_if_pooled(job), time_at_home(job, true)),
                             .unmoved = time_at_home(job, false)};
    for (int self = 0; self < job->count; self++) {
        sim_agenda_push((sim_event_t){job->start, &job->ranks[self], NULL});
    }
    td_time_t end = sim_network_run(job->ranks, job->count, job->start);
    add_up_tasks(job, &outcome);
    add_up_ranks(job, &outcome);
    drop_tasks(job);
    job->start = end + TD_MILLISECOND;
    return outcome;
}
