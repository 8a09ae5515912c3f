/* What the executors and queues wait for, in the watchdog's report. */
#include "scheduler/scheduler.h"
#include "scheduler/state.h"
#include "trace/stall.h"

#include <stdio.h>

static size_t describe_executors(int device)
{
    td_stall_list_t list = {"running tasks", 0};
    TD_LIST_FOR_EACH (link, &td_scheduler.running) {
        const td_task_t *task = TD_CONTAINER(link, td_task_t, link);
        if (task->running_on == device && td_stall_list_admits(&list)) {
            td_stall_note("executor on %s: has had %s for %.1f s, and waits for %s",
                          td_device_name(device).text, td_stall_name(task).text,
                          (double)(td_now() - task->started) / TD_SECOND,
                          task->is_in_kernel ? "its kernel to end" : "its data, or room for it");
        }
    }
    td_stall_list_end(list);
    if (list.count == 0) {
        td_stall_note("executor on %s: waits for a task", td_device_name(device).text);
    }
    return list.count;
}

size_t td_scheduler_describe_queue(const td_link_t *queue, const char *name, const char *awaited)
{
    size_t count = 0;
    TD_LIST_FOR_EACH (link, queue) {
        count++;
    }
    if (count > 0) {
        td_stall_note("queue of %s: %zu wait for %s; the first is %s", name, count, awaited,
                      td_stall_name(TD_CONTAINER(queue->next, td_task_t, link)).text);
    }
    return count;
}

static size_t describe_shared_queues(td_affinity_t affinity)
{
    static const char *const devices[] = {"ANY", "CPU", "OFFLOAD"};
    static const char *const kinds[] = {"that stay", "of other ranks", "that may move",
                                        "whose data is on another rank"};
    size_t count = 0;
    for (size_t kind = 0; kind < TD_QUEUE_KINDS; kind++) {
        char name[64];
        snprintf(name, sizeof name, "%s tasks %s", devices[affinity], kinds[kind]);
        count += td_scheduler_describe_queue(
            &td_scheduler.queues.of_affinity[affinity][kind], name,
            kind >= TD_QUEUE_MIGRATABLE ? "an executor or another rank" : "an executor");
    }
    return count;
}

static void describe_all(void)
{
    uint64_t blocked = td_scheduler.backlog;
    for (size_t i = 0; i < td_scheduler.device_count; i++) {
        int device = td_scheduler.devices[i];
        char name[64];
        snprintf(name, sizeof name, "tasks for %.32s", td_device_name(device).text);
        blocked -= describe_executors(device);
        blocked -= td_scheduler_describe_queue(&td_scheduler.queues.of_device[device], name,
                                               "that device");
    }
    for (td_affinity_t affinity = 0; affinity < TD_AFFINITIES; affinity++) {
        blocked -= describe_shared_queues(affinity);
    }
    td_surplus_describe();
    if (blocked > 0) {
        td_stall_note("%zu tasks wait for earlier ones that use the same data", (size_t)blocked);
    }
}

void td_scheduler_describe(void)
{
    for (td_time_t end = td_now() + TD_SECOND; !td_lock_try(&td_scheduler.lock);) {
        if (td_now() > end) {
            td_stall_note("a thread has held the queues' lock for a second");
            return;
        }
        td_sleep(TD_MILLISECOND);
    }
    describe_all();
    td_unlock(&td_scheduler.lock);
}
