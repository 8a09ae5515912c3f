#include "scheduler/surplus.h"

#include "data/hazards.h"
#include "data/transfers.h"
#include "scheduler/devices.h"
#include "scheduler/state.h"
#include "task/counters.h"

/* OFFLOAD tasks that no accelerator of this rank can run, and tasks that the scatter policy is to
 * send away. They are no part of the backlog. */
static td_link_t stranded = TD_LIST_EMPTY(stranded), scattered = TD_LIST_EMPTY(scattered);
static bool has_remote_accelerators, is_scattering;

static struct {
    td_bell_t *bell;
    uint64_t low, high;
} watch;

static void ring_watch(void)
{
    if (watch.bell != NULL) {
        td_bell_ring_one(watch.bell);
        watch.bell = NULL;
    }
}

void td_surplus_check_watch(void)
{
    if (td_scheduler.backlog < watch.low ||
        (td_scheduler.backlog >= watch.high && td_scheduler.queues.migratable > 0 &&
         td_scheduler.needs_transport)) {
        ring_watch();
    }
}

bool td_surplus_set_aside(td_task_t *task)
{
    bool may_move = task->stay == TD_MAY_MOVE && task->device == TD_NO_DEVICE && !task->is_remote &&
                    (task->affinity != TD_AFFINITY_OFFLOAD || has_remote_accelerators);
    if (!may_move || !(is_scattering || td_task_is_stranded(task))) {
        return false;
    }
    td_scheduler.backlog--;
    td_list_append(is_scattering ? &scattered : &stranded, &task->link);
    ring_watch();
    return true;
}

td_workload_t td_scheduler_workload(void)
{
    td_lock(&td_scheduler.lock);
    /* A long task shows itself before it ends. */
    const td_link_t *last = td_scheduler.running.previous;
    td_time_t so_far =
        last != &td_scheduler.running ? td_now() - TD_CONTAINER(last, td_task_t, link)->started : 0;
    td_workload_t workload = {td_scheduler.backlog,
                              td_scheduler.queues.migratable,
                              !td_list_is_empty(&stranded),
                              !td_list_is_empty(&scattered),
                              td_scheduler.has_slots,
                              td_scheduler.needs_transport,
                              so_far > td_scheduler.mean_run_time ? so_far
                                                                  : td_scheduler.mean_run_time};
    td_unlock(&td_scheduler.lock);
    return workload;
}

bool td_surplus_may_leave(td_task_t *task)
{
    if (!td_hazards_has_range_successor(task->data)) {
        return true;
    }
    task->stay = TD_STAY_SHARED_RESIDENT;
    td_counters_note_stay(task, NULL);
    td_scheduler_enqueue(task, false);
    return false;
}

static td_task_t *pop_aside(td_link_t *list)
{
    td_link_t *link = td_list_pop(list);
    td_scheduler.backlog += link != NULL;
    return link != NULL ? TD_CONTAINER(link, td_task_t, link) : NULL;
}

static td_task_t *pop_surplus(td_surplus_kind_t kind, int rank)
{
    if (kind == TD_SURPLUS_STRANDED || kind == TD_SURPLUS_SCATTERED) {
        return pop_aside(kind == TD_SURPLUS_STRANDED ? &stranded : &scattered);
    }
    return td_queues_pop_migratable(&td_scheduler.queues, kind == TD_SURPLUS_ANY, rank);
}

td_task_t *td_surplus_take(td_surplus_kind_t kind, int rank)
{
    td_data_lock();
    td_lock(&td_scheduler.lock);
    td_task_t *task = NULL;
    do {
        task = pop_surplus(kind, rank);
    } while (task != NULL && !td_surplus_may_leave(task));
    td_scheduler.backlog -= task != NULL;
    td_unlock(&td_scheduler.lock);
    td_data_unlock();
    return task;
}

td_task_t *td_surplus_take_oldest(td_affinity_t affinity)
{
    td_data_lock();
    td_lock(&td_scheduler.lock);
    td_link_t *queue = &td_scheduler.queues.of_affinity[affinity][TD_QUEUE_MIGRATABLE];
    td_task_t *task = NULL;
    while (task == NULL && !td_list_is_empty(queue)) {
        task = td_queues_take(&td_scheduler.queues, TD_CONTAINER(queue->next, td_task_t, link),
                              TD_QUEUE_MIGRATABLE);
        task = td_surplus_may_leave(task) ? task : NULL;
    }
    td_scheduler.backlog -= task != NULL;
    td_unlock(&td_scheduler.lock);
    td_data_unlock();
    return task;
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
    td_time_t share = task->expected_time * td_devices_width(task) / td_devices_cpu_threads();
    td_scheduler.step.work += share;
    td_scheduler.step.sent += share;
    td_scheduler.step.sent_end = td_now();
    td_unlock(&td_scheduler.lock);
}

static void set_aside(bool *flag, bool is_on, td_link_t *tasks)
{
    td_lock(&td_scheduler.lock);
    *flag = is_on;
    for (td_task_t *task = NULL; !is_on && (task = pop_aside(tasks)) != NULL;) {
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

void td_scheduler_set_remote_accelerators(bool are_available)
{
    set_aside(&has_remote_accelerators, are_available, &stranded);
}

void td_scheduler_set_scattering(bool is_on)
{
    set_aside(&is_scattering, is_on, &scattered);
}

void td_scheduler_watch(td_bell_t *bell, uint64_t low, uint64_t high)
{
    td_lock(&td_scheduler.lock);
    watch.bell = bell;
    watch.low = low;
    watch.high = high;
    td_surplus_check_watch();
    td_unlock(&td_scheduler.lock);
}

void td_surplus_describe(void)
{
    td_scheduler_describe_queue(&stranded, "OFFLOAD tasks that cannot run here",
                                "a rank with an accelerator and room");
    td_scheduler_describe_queue(&scattered, "scattered tasks", "earlier ones to come back");
}
