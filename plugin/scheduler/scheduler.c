#include "scheduler/scheduler.h"

#include "data/hazards.h"
#include "data/traffic.h"
#include "data/transfers.h"
#include "scheduler/costs.h"
#include "scheduler/devices.h"
#include "scheduler/state.h"
#include "support/settings.h"
#include "task/counters.h"
#include "trace/events.h"

td_scheduler_t td_scheduler = {.lock = TD_BUSY_LOCK(TD_LOCK_SCHEDULER),
                               .has_waited = true,
                               .devices = {TD_CPU},
                               .device_count = 1,
                               .cpu_threads = 1,
                               .meetings = 1,
                               .running = TD_LIST_EMPTY(td_scheduler.running)};

static struct {
    _Atomic uint64_t finished;  /* tasks of this rank, wherever they ran */
    _Atomic td_time_t last_end; /* of those, in a timed job */
    const char *_Atomic uneven_setting;
    void (*on_no_accelerator)(const td_task_t *task);
} own;

void td_scheduler_init(void (*listener)(const td_task_t *task))
{
    td_queues_init(&td_scheduler.queues);
    own.on_no_accelerator = listener;
}

void td_scheduler_enqueue(td_task_t *task, bool at_front)
{
    if (td_surplus_set_aside(task)) {
        return;
    }
    if (td_task_is_stranded(task)) {
        own.on_no_accelerator(task);
        task->affinity = TD_AFFINITY_ANY;
        if (td_surplus_set_aside(task)) {
            return;
        }
    }
    if (td_config.policy == TD_POLICY_SCATTER && task->device == TD_NO_DEVICE) {
        task->device = td_devices_draw(task);
    }
    td_scheduler.needs_transport = td_scheduler.needs_transport || !td_lent_cores_suffices(task);
    if (td_is_timing()) {
        task->meetings = task->meetings != 0 ? task->meetings : td_scheduler.meetings;
        td_scheduler.meetings +=
            td_scheduler.queues.migratable > 0 || !td_list_is_empty(&td_scheduler.running);
    }
    td_queues_push(&td_scheduler.queues, task, at_front);
    td_dispatch_wake(task);
    td_surplus_check_watch();
}

static void add(td_task_t *task, bool is_ready, bool at_front)
{
    td_lock(&td_scheduler.lock);
    if (td_scheduler.backlog++ == 0) {
        td_scheduler.busy_since = td_now();
        td_scheduler.needs_transport = false;
    }
    if (is_ready) {
        td_scheduler_enqueue(task, at_front);
    }
    td_unlock(&td_scheduler.lock);
}

void td_scheduler_note_uneven_setting(const char *name)
{
    own.uneven_setting = name;
}

/* Had its earlier tasks taken longer, such a program would still have gone on at this time. */
static void trace_resumption(const td_task_t *task)
{
    td_time_t last_end = own.last_end;
    bool has_waited = atomic_exchange(&td_scheduler.has_waited_since_creation, !task->is_deferred);
    if (!has_waited && task->uid.serial == own.finished && last_end != 0 &&
        task->created - last_end >= TD_MILLISECOND) {
        td_trace_resume(task->created);
    }
}

void td_scheduler_submit(td_task_t *task, const char *culprit)
{
    if ((task->launch.answers.questions & TD_ASKS_THREADS) != 0 && task->stay == TD_MAY_MOVE &&
        own.uneven_setting != NULL) {
        task->stay = TD_STAY_OPENMP_SETTING;
        culprit = own.uneven_setting;
    }
    task->uid.serial = td_counters.created++;
    if (td_is_timing()) {
        task->created = td_now();
        td_trace_task_created(task);
    }
    if (td_is_tracing()) {
        trace_resumption(task);
    }
    task->data->task = task;
    task->data->float_mode = task->launch.float_mode;
    task->data->group = task->is_deferred ? task->context : NULL;
    task->warm_rank = td_binding_owner(task->data);
    task->warm_device = td_binding_warm_device(task->data);
    td_hazards_enter(task->data);
    if (task->stay != TD_MAY_MOVE) {
        td_counters_note_stay(task, culprit);
    }
    add(task, task->data->predecessors == 0, false);
}

void td_scheduler_add(td_task_t *task)
{
    add(task, true, false);
}

bool td_scheduler_remove_remote(td_task_t *task)
{
    td_lock(&td_scheduler.lock);
    bool is_queued = task->started == 0 && task->run_time == 0;
    if (is_queued) {
        td_queues_take(&td_scheduler.queues, task, TD_QUEUE_REMOTE);
        td_scheduler.backlog--;
    }
    td_unlock(&td_scheduler.lock);
    return is_queued;
}

/* At the front, so that a task that no rank accepts does not shield those behind it. */
void td_scheduler_take_back(td_task_t *task)
{
    add(task, true, true);
}

uint64_t td_scheduler_finished(void)
{
    return own.finished;
}

bool td_scheduler_has_work(void)
{
    /* In this order, since a task is created before it is finished. */
    uint64_t done = own.finished;
    return td_counters.created > done;
}

bool td_scheduler_has_backlog(void)
{
    td_lock(&td_scheduler.lock);
    bool has_any = td_scheduler.backlog > 0;
    td_unlock(&td_scheduler.lock);
    return has_any;
}

void td_scheduler_drain(void)
{
    for (td_time_t start = td_now(); td_scheduler_has_work();) {
        td_sleep(td_backoff(td_now() - start, 10 * TD_MILLISECOND));
    }
}

void td_scheduler_forget(td_module_t *module)
{
    td_lock(&td_scheduler.lock);
    for (size_t i = 0; i < module->kernel_count; i++) {
        td_costs_forget(&module->kernels[i]);
    }
    td_unlock(&td_scheduler.lock);
}

static void start_successor(td_binding_t *binding)
{
    td_task_t *task = binding->task;
    task->warm_rank = td_binding_owner(binding);
    td_lock(&td_scheduler.lock);
    td_scheduler_enqueue(task, false);
    td_unlock(&td_scheduler.lock);
}

void td_scheduler_finish_own(td_task_t *task)
{
    td_binding_t *complete = task->data;
    if (complete->count.buffers > 0) {
        td_data_lock();
        complete = td_hazards_leave(complete, start_successor);
        td_data_unlock();
    }
    while (complete != NULL) {
        task = complete->task;
        complete = complete->next;
        if (td_is_timing()) {
            td_timing_note(TD_TIMED_WAIT, TD_NO_DEVICE, -1);
            own.last_end = td_now();
        }
        task->on_done(task);
        own.finished++;
    }
}
