#include "balancer/forecast.h"

#include "data/hazards.h"
#include "data/traffic.h"
#include "data/transfers.h"
#include "scheduler/change_detector.h"
#include "scheduler/costs.h"
#include "scheduler/devices.h"
#include "scheduler/ledger.h"
#include "scheduler/state.h"
#include "scheduler/surplus.h"
#include "trace/timing.h"

/* A device that stands for all other ranks, at this rank's pace. */
enum { ELSEWHERE = TD_MAX_DEVICES };

/* Of each queue, this many tasks are looked at from either end. They stand for the rest. */
enum { SAMPLE = 12 };

/* Among tasks as short as this, choosing costs more than it gains. */
#define SHORT_TASK (300 * TD_MICROSECOND)

static struct {
    td_forecast_t forecast;
    td_time_t guess; /* what it took a task of unknown length for */
} latest = {.forecast = {.task_time = 1, .width = 1}};

static bool is_familiar_here(const td_task_t *task)
{
    return td_costs_are_familiar(task, TD_CPU) || td_costs_are_familiar(task, TD_FIRST_ACCELERATOR);
}

static td_estimate_t estimate(const td_task_t *task)
{
    td_estimate_t here = td_devices_estimate(task);
    td_time_t other = task->is_remote ? task->expected_time : td_costs_predict(task, ELSEWHERE);
    bool is_better =
        other > 0 && (here.latency == 0 || (!task->is_remote && !is_familiar_here(task) &&
                                            td_costs_are_familiar(task, ELSEWHERE)));
    if (!is_better) {
        return here;
    }
    double part = here.latency > 0 ? (double)here.share / (double)here.latency : 1;
    return (td_estimate_t){other, 1 + (td_time_t)((double)other * part), here.slowest};
}

static td_task_t *task_at(const td_link_t *link)
{
    return TD_CONTAINER(link, td_task_t, link);
}

/* How far off the predictions for the task's kernel are at present, as a td_deviation(). */
static double error_here(const td_task_t *task)
{
    double error = fmax(td_costs_error(task, TD_CPU), td_costs_error(task, TD_FIRST_ACCELERATOR));
    td_time_t now = td_now();
    TD_LIST_FOR_EACH (link, &td_scheduler.running) {
        const td_task_t *other = task_at(link);
        td_time_t time = other->kernel == task->kernel ? td_devices_estimate(other).latency : 0;
        td_time_t elapsed = td_devices_time_spent(other, now);
        if (time > 0 && elapsed > time) {
            error = fmax(error, td_deviation((double)time, (double)elapsed));
        }
    }
    return error;
}

/* Most of a mix of tasks are far below their mean, so a short time needs the wider margin. */
static bool may_take_as_long_here(const td_task_t *task, td_time_t predicted, td_time_t time)
{
    double deviation = td_deviation((double)predicted, (double)time), error = error_here(task);
    return deviation > -4 * error && deviation < 2 * error;
}

td_time_t td_forecast_compare(const td_task_t *task, td_time_t time, double pace)
{
    td_lock(&td_scheduler.lock);
    td_time_t own_time = is_familiar_here(task) ? td_devices_estimate(task).latency : 0;
    if (own_time == 0) {
        td_costs_learn(task, ELSEWHERE, (td_time_t)((double)time / pace));
    } else if (may_take_as_long_here(task, own_time, time)) {
        own_time = time;
    }
    td_unlock(&td_scheduler.lock);
    return own_time;
}

td_time_t td_forecast_time_here(const td_task_t *task, bool *is_known_p)
{
    td_lock(&td_scheduler.lock);
    td_time_t time = estimate(task).latency, now = td_now();
    *is_known_p = time > 0;
    TD_LIST_FOR_EACH (link, &td_scheduler.running) {
        td_time_t elapsed = td_devices_time_spent(task_at(link), now);
        bool is_bound = !*is_known_p && task_at(link)->kernel == task->kernel;
        time = is_bound && elapsed > time ? elapsed : time;
    }
    td_unlock(&td_scheduler.lock);
    return time;
}

void td_forecast_book_sent(const td_task_t *task, td_time_t time)
{
    td_lock(&td_scheduler.lock);
    td_estimate_t here = td_devices_estimate(task);
    bool differs = !td_scheduler.has_slots && here.latency > 0 && is_familiar_here(task) &&
                   !may_take_as_long_here(task, here.latency, time);
    double part = here.latency > 0 ? (double)here.share / (double)here.latency
                  : task->affinity == TD_AFFINITY_OFFLOAD
                      ? 1
                      : (double)td_devices_width(task) / td_scheduler.cpu_threads;
    td_timing_add_sent(part * (double)(differs ? here.latency : time));
    td_unlock(&td_scheduler.lock);
}

typedef struct {
    size_t tasks, unknown;
    double latency, share, promised;
    td_time_t shortest, slowest;
} tally_t;

static td_estimate_t count(tally_t *tally, const td_task_t *task)
{
    td_estimate_t time = estimate(task);
    tally->unknown += time.latency == 0;
    time = time.latency > 0 ? time : (td_estimate_t){latest.guess, latest.guess, 0};
    tally->shortest =
        tally->tasks++ == 0 || time.latency < tally->shortest ? time.latency : tally->shortest;
    tally->slowest = time.slowest > tally->slowest ? time.slowest : tally->slowest;
    tally->latency += (double)time.latency;
    tally->share += (double)time.share;
    tally->promised += task->is_remote ? (double)task->expected_time : 0;
    return time;
}

static void sample(tally_t *tally, const td_link_t *queue)
{
    const td_link_t *front = queue->next, *back = queue->previous;
    for (int i = 0; i < SAMPLE && front != queue; i++) {
        count(tally, task_at(front));
        if (front == back) {
            return;
        }
        count(tally, task_at(back));
        if (front->next == back) {
            return;
        }
        front = front->next;
        back = back->previous;
    }
}

static td_time_t total_of(tally_t tally, size_t tasks)
{
    return tally.tasks > 0 ? 1 + (td_time_t)(tally.share * (double)tasks / (double)tally.tasks) : 0;
}

static void make_guess(td_time_t now)
{
    td_time_t longest = 0;
    TD_LIST_FOR_EACH (link, &td_scheduler.running) {
        td_time_t elapsed = td_devices_time_spent(task_at(link), now);
        longest = elapsed > longest && estimate(task_at(link)).latency == 0 ? elapsed : longest;
    }
    latest.guess = longest > 0 ? longest : td_scheduler.mean_run_time;
    latest.guess = latest.guess > TD_MICROSECOND ? latest.guess : TD_MICROSECOND;
}

/* A task that has outlasted its prediction may well take as long again. */
static void add_running(td_forecast_t *forecast, tally_t *all, td_time_t now)
{
    TD_LIST_FOR_EACH (link, &td_scheduler.running) {
        size_t unknown = all->unknown;
        td_estimate_t time = count(all, task_at(link));
        td_time_t elapsed = td_devices_time_spent(task_at(link), now);
        td_time_t left = all->unknown > unknown && elapsed > 0 ? -elapsed : time.latency - elapsed;
        td_time_t share = (td_time_t)((double)left * (double)time.share / (double)time.latency);
        forecast->backlog += 1 + (share < 0 ? -share : share);
        forecast->overrun += share < 0 ? -share : 0;
    }
}

/* A task that is a good part of the backlog would otherwise start when the other ranks are done. */
static void promote_long_tasks(td_link_t *queue, td_time_t shortest, td_time_t backlog)
{
    td_link_t promoted = TD_LIST_EMPTY(promoted), *link = queue->previous;
    for (int i = 0; i < 4 * SAMPLE && link != queue; i++) {
        td_link_t *previous = link->previous;
        td_time_t time = estimate(task_at(link)).latency;
        if (time > 2 * shortest && 32 * time > backlog) {
            td_list_prepend(&promoted, td_list_remove(link));
        }
        link = previous;
    }
    td_list_splice(&promoted, queue);
    td_list_splice(queue, &promoted);
}

static void add_queued(td_forecast_t *forecast, tally_t *all)
{
    td_queues_t *queues = &td_scheduler.queues;
    tally_t fixed = {0}, remote = {0}, movable = {0};
    for (size_t device = 0; device < TD_MAX_DEVICES; device++) {
        sample(&fixed, &queues->of_device[device]);
    }
    for (size_t affinity = 0; affinity < TD_AFFINITIES; affinity++) {
        sample(&fixed, &queues->of_affinity[affinity][TD_QUEUE_LOCAL]);
        sample(&remote, &queues->of_affinity[affinity][TD_QUEUE_REMOTE]);
        sample(&movable, &queues->of_affinity[affinity][TD_QUEUE_MIGRATABLE]);
        sample(&movable, &queues->of_affinity[affinity][TD_QUEUE_DATA_AWAY]);
    }
    size_t others = td_scheduler.backlog - all->tasks - queues->migratable - queues->remote;
    forecast->surplus = total_of(movable, queues->migratable);
    forecast->remote = total_of(remote, queues->remote);
    forecast->is_overfed = remote.share > 3 * remote.promised;
    /* Tasks that wait for earlier ones are like those. If all wait, the rank is idle. */
    forecast->backlog +=
        forecast->surplus + forecast->remote + total_of(fixed.tasks > 0 ? fixed : *all, others);
    bool is_mixed = movable.latency > 1.05 * (double)movable.shortest * (double)movable.tasks;
    for (size_t affinity = 0; affinity < TD_AFFINITIES; affinity++) {
        if (is_mixed && movable.latency > (double)SHORT_TASK * (double)movable.tasks) {
            promote_long_tasks(&queues->of_affinity[affinity][TD_QUEUE_MIGRATABLE],
                               movable.shortest, forecast->backlog);
        }
    }
    all->tasks += fixed.tasks + remote.tasks + movable.tasks;
    all->unknown += fixed.unknown + remote.unknown + movable.unknown;
    all->latency += fixed.latency + remote.latency + movable.latency;
    all->share += fixed.share + remote.share + movable.share;
}

td_forecast_t td_forecast_take(void)
{
    td_forecast_t forecast = {.task_time = latest.forecast.task_time,
                              .width = latest.forecast.width,
                              .reserve = latest.forecast.reserve};
    tally_t all = {0};
    td_lock(&td_scheduler.lock);
    forecast.busy = td_ledger_busy();
    td_time_t now = td_now(), occupied_until = td_ledger_occupied_until(now);
    forecast.occupied_for = occupied_until > now ? occupied_until - now : 0;
    if (td_scheduler.backlog > 0) {
        make_guess(now);
        add_running(&forecast, &all, now);
        add_queued(&forecast, &all);
        forecast.busy_for = now - td_scheduler.busy_since;
    }
    td_unlock(&td_scheduler.lock);
    if (all.tasks > 0) {
        forecast.task_time = (td_time_t)(all.latency / (double)all.tasks);
        forecast.width = all.latency > all.share ? all.latency / all.share : 1;
        forecast.reserve = all.slowest + all.slowest / 4;
        forecast.is_guess = 2 * all.unknown > all.tasks;
    }
    return latest.forecast = forecast;
}

typedef struct {
    const td_deal_t *deal;
    bool allow_offload;
    td_task_t *task;
    td_queue_kind_t kind;
    td_candidate_t candidate;
    double merit;
} choice_t;

static td_candidate_t candidate_of(const td_task_t *task, td_traffic_t bytes)
{
    td_time_t time = estimate(task).latency;
    return (td_candidate_t){time > 0 ? time : latest.guess,
                            bytes.out,
                            bytes.back,
                            bytes.spent,
                            bytes.fetched,
                            bytes.settled,
                            bytes.recalled};
}

bool td_forecast_follower(const td_task_t *task, td_candidate_t *candidate_p)
{
    td_data_lock();
    td_traffic_t bytes = td_traffic_of(task->data, task->warm_rank, true);
    td_lock(&td_scheduler.lock);
    *candidate_p = candidate_of(task, bytes);
    td_unlock(&td_scheduler.lock);
    td_data_unlock();
    return bytes.is_at_home && bytes.out <= bytes.recalled;
}

static void consider(choice_t *choice, td_task_t *task, td_queue_kind_t kind)
{
    td_candidate_t candidate;
    if (task->is_remote) {
        bool is_for_origin = task->uid.rank == (uint64_t)choice->deal->rank;
        candidate = candidate_of(
            task, (td_traffic_t){.out = is_for_origin ? 0 : td_binding_bytes(task->data)});
    } else if (td_scheduler.queues.migratable == 1 && td_list_is_empty(&td_scheduler.running) &&
               td_hazards_has_output_successor(task->data)) {
        return; /* the backlog would only wait for it */
    } else {
        candidate = candidate_of(
            task, td_traffic_of(task->data, choice->deal->rank, choice->deal->sends_by_cpu));
    }
    if (td_lent_cores_beats_copy(task, choice->deal->core_distance,
                                 candidate.bytes_out + candidate.bytes_back)) {
        return;
    }
    double merit = td_deal_merit(choice->deal, candidate);
    /* A task that no rank accepts must not shield the others. */
    merit /= task->was_refused ? 1e6 : 1;
    /* Near ties go to the task that would run last. */
    if (merit > 1.1 * choice->merit) {
        *choice = (choice_t){choice->deal, choice->allow_offload, task, kind, candidate, merit};
    }
}

static void consider_queue(choice_t *choice, td_affinity_t affinity, td_queue_kind_t kind)
{
    const td_link_t *queue = &td_scheduler.queues.of_affinity[affinity][kind];
    const td_link_t *back = queue->previous;
    for (int i = 0; i < SAMPLE && back != queue; i++, back = back->previous) {
        consider(choice, task_at(back), kind);
        if (choice->task != NULL && choice->candidate.time < SHORT_TASK) {
            return;
        }
    }
    /* Long tasks have been moved to the front. */
    const td_link_t *front = queue->next;
    for (int i = 0; i < SAMPLE / 3 && back != queue && front != back->next; i++) {
        consider(choice, task_at(front), kind);
        front = front->next;
    }
}

static td_task_t *take(const choice_t *choice)
{
    return choice->task != NULL ? td_queues_take(&td_scheduler.queues, choice->task, choice->kind)
                                : NULL;
}

static td_task_t *pop_best(void *context)
{
    choice_t *choice = context;
    *choice = (choice_t){.deal = choice->deal, .allow_offload = choice->allow_offload};
    for (td_affinity_t affinity = 0; affinity < TD_AFFINITIES; affinity++) {
        if (choice->allow_offload || affinity != TD_AFFINITY_OFFLOAD) {
            consider_queue(choice, affinity, TD_QUEUE_DATA_AWAY);
            consider_queue(choice, affinity, TD_QUEUE_MIGRATABLE);
        }
    }
    return take(choice);
}

td_task_t *td_forecast_choose(const td_deal_t *deal, bool allow_offload,
                              td_candidate_t *candidate_p)
{
    choice_t choice = {.deal = deal, .allow_offload = allow_offload};
    td_task_t *task = td_surplus_take(pop_best, &choice);
    *candidate_p = choice.candidate;
    return task;
}

td_task_t *td_forecast_choose_return(const td_deal_t *deal, td_candidate_t *candidate_p)
{
    td_lock(&td_scheduler.lock);
    choice_t choice = {.deal = deal};
    for (td_affinity_t affinity = 0; affinity < TD_AFFINITIES; affinity++) {
        const td_link_t *queue = &td_scheduler.queues.of_affinity[affinity][TD_QUEUE_REMOTE];
        const td_link_t *back = queue->previous;
        for (int i = 0; i < SAMPLE && back != queue; i++, back = back->previous) {
            if (task_at(back)->may_return) {
                consider(&choice, task_at(back), TD_QUEUE_REMOTE);
            }
        }
    }
    td_task_t *task = take(&choice);
    *candidate_p = choice.candidate;
    td_scheduler.backlog -= task != NULL;
    td_unlock(&td_scheduler.lock);
    return task;
}
