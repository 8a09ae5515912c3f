#include "scheduler/surplus.h"

#include "data/hazards.h"
#include "data/transfers.h"
#include "scheduler/devices.h"
#include "scheduler/state.h"
#include "task/counters.h"

/* A shorter follower is not worth a message of its own. */
#define LONG_FOLLOWER (300 * TD_MICROSECOND)

static struct {
    td_link_t aside[TD_ASIDE_KINDS];
    bool collects[TD_ASIDE_KINDS];
    atomic_bool has_unnoticed_followers;
    td_eventcount_t *wakeup;                   /* until it is notified */
    td_eventcount_t *_Atomic followers_wakeup; /* the same, for good */
    uint64_t low, high;
} surplus = {.aside = {TD_LIST_EMPTY(surplus.aside[0]), TD_LIST_EMPTY(surplus.aside[1]),
                       TD_LIST_EMPTY(surplus.aside[2])}};

static void trigger_watch(void)
{
    if (surplus.wakeup != NULL) {
        td_eventcount_notify_one(surplus.wakeup);
        surplus.wakeup = NULL;
    }
}

void td_surplus_check_watch(void)
{
    if (td_scheduler.backlog < surplus.low ||
        (td_scheduler.backlog >= surplus.high && td_scheduler.queues.migratable > 0 &&
         td_scheduler.needs_transport)) {
        trigger_watch();
    }
}

void td_surplus_hurry(void)
{
    if (surplus.has_unnoticed_followers &&
        atomic_exchange(&surplus.has_unnoticed_followers, false)) {
        td_eventcount_notify_one(surplus.followers_wakeup);
    }
}

bool td_surplus_set_aside(td_task_t *task)
{
    if (task->stay != TD_MAY_MOVE || task->device != TD_NO_DEVICE || task->is_remote ||
        (task->affinity == TD_AFFINITY_OFFLOAD && !surplus.collects[TD_STRANDED])) {
        return false;
    }
    td_aside_t kind = surplus.collects[TD_SCATTERED] ? TD_SCATTERED
                      : td_task_is_stranded(task)    ? TD_STRANDED
                                                     : TD_FOLLOWERS;
    if (kind == TD_FOLLOWERS && (task->warm_rank == TD_NO_RANK || !surplus.collects[kind] ||
                                 (!task->is_deferred && !td_task_is_shard(task)) ||
                                 task->was_refused || task->returns > 0)) {
        return false;
    }
    td_scheduler.backlog--;
    td_list_append(&surplus.aside[kind], &task->link);
    surplus.has_unnoticed_followers |= kind == TD_FOLLOWERS;
    if (kind != TD_FOLLOWERS) {
        trigger_watch();
    } else if (td_scheduler.has_waited || td_scheduler.mean_run_time > LONG_FOLLOWER) {
        td_surplus_hurry();
    }
    return true;
}

td_workload_t td_scheduler_workload(void)
{
    td_lock(&td_scheduler.lock);
    /* A long task shows itself before it ends. */
    const td_link_t *last = td_scheduler.running.previous;
    td_time_t so_far =
        last != &td_scheduler.running ? td_now() - TD_CONTAINER(last, td_task_t, link)->started : 0;
    td_workload_t workload = {
        td_scheduler.backlog,
        td_scheduler.queues.migratable,
        {!td_list_is_empty(&surplus.aside[0]), !td_list_is_empty(&surplus.aside[1]),
         !td_list_is_empty(&surplus.aside[2])},
        td_scheduler.has_slots,
        td_scheduler.needs_transport,
        so_far > td_scheduler.mean_run_time ? so_far : td_scheduler.mean_run_time};
    td_unlock(&td_scheduler.lock);
    return workload;
}

/* A task that took a range along would hold up all that wait for it, so it is queued again, to
 * stay. */
static bool may_leave(td_task_t *task)
{
    if (!td_hazards_has_range_successor(task->data)) {
        return true;
    }
    task->stay = TD_STAY_SHARED_RESIDENT;
    td_counters_note_stay(task, NULL);
    td_scheduler_enqueue(task, false);
    return false;
}

static td_task_t *pop_aside(td_aside_t kind)
{
    td_link_t *link = td_list_pop(&surplus.aside[kind]);
    td_scheduler.backlog += link != NULL;
    return link != NULL ? TD_CONTAINER(link, td_task_t, link) : NULL;
}

static td_task_t *pop_of_kind(void *kind)
{
    return pop_aside(*(td_aside_t *)kind);
}

static td_task_t *pop_oldest(void *affinity)
{
    td_link_t *queue =
        &td_scheduler.queues.of_affinity[*(td_affinity_t *)affinity][TD_QUEUE_MIGRATABLE];
    return td_list_is_empty(queue)
               ? NULL
               : td_queues_take(&td_scheduler.queues, TD_CONTAINER(queue->next, td_task_t, link),
                                TD_QUEUE_MIGRATABLE);
}

td_task_t *td_surplus_take(td_task_t *(*pop)(void *context), void *context)
{
    td_data_lock();
    td_lock(&td_scheduler.lock);
    td_task_t *task = NULL;
    do {
        task = pop(context);
    } while (task != NULL && !may_leave(task));
    td_scheduler.backlog -= task != NULL;
    td_unlock(&td_scheduler.lock);
    td_data_unlock();
    return task;
}

td_task_t *td_surplus_take_aside(td_aside_t kind)
{
    return td_surplus_take(pop_of_kind, &kind);
}

td_task_t *td_surplus_take_oldest(td_affinity_t affinity)
{
    return td_surplus_take(pop_oldest, &affinity);
}

td_task_t *td_surplus_take_stuck(td_time_t patience)
{
    td_lock(&td_scheduler.lock);
    td_time_t since = td_now() - patience;
    bool is_stuck = !td_devices_cpu_has_room(1);
    TD_LIST_FOR_EACH (link, &td_scheduler.running) {
        const td_task_t *running = TD_CONTAINER(link, td_task_t, link);
        is_stuck &= running->running_on != TD_CPU || running->started < since;
    }
    td_link_t *queue = &td_scheduler.queues.of_affinity[TD_AFFINITY_CPU][TD_QUEUE_REMOTE];
    td_task_t *task = NULL;
    for (td_link_t *link = queue->next; is_stuck && link != queue; link = link->next) {
        if (TD_CONTAINER(link, td_task_t, link)->may_return) {
            task = td_queues_take(&td_scheduler.queues, TD_CONTAINER(link, td_task_t, link),
                                  TD_QUEUE_REMOTE);
            td_scheduler.backlog--;
            break;
        }
    }
    td_unlock(&td_scheduler.lock);
    return task;
}

void td_scheduler_note_relief(const td_task_t *task)
{
    td_lock(&td_scheduler.lock);
    td_time_t share = task->expected_time * td_devices_width(task) / td_scheduler.cpu_threads;
    td_scheduler.step.work += share;
    td_scheduler.step.sent += share;
    td_counters.relief_nanoseconds += share;
    td_scheduler.step.sent_end = td_now();
    td_unlock(&td_scheduler.lock);
}

void td_surplus_collect(td_aside_t kind, bool is_on)
{
    td_lock(&td_scheduler.lock);
    surplus.collects[kind] = is_on;
    for (td_task_t *task = NULL; !is_on && (task = pop_aside(kind)) != NULL;) {
        td_scheduler_enqueue(task, false);
    }
    td_unlock(&td_scheduler.lock);
}

void td_scheduler_set_peers(bool are_available)
{
    td_lock(&td_scheduler.lock);
    td_scheduler.has_peers = are_available;
    td_unlock(&td_scheduler.lock);
}

void td_scheduler_watch(td_eventcount_t *wakeup, uint64_t low, uint64_t high)
{
    td_lock(&td_scheduler.lock);
    surplus.wakeup = wakeup;
    surplus.followers_wakeup = wakeup != NULL ? wakeup : surplus.followers_wakeup;
    surplus.low = low;
    surplus.high = high;
    td_surplus_check_watch();
    td_unlock(&td_scheduler.lock);
}

void td_surplus_describe(void)
{
    td_scheduler_describe_queue(&surplus.aside[TD_STRANDED], "OFFLOAD tasks that cannot run here",
                                "a rank with an accelerator and room");
    td_scheduler_describe_queue(&surplus.aside[TD_SCATTERED], "scattered tasks",
                                "earlier ones to come back");
}
