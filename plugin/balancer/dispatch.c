/* Hands the queued tasks to this rank's executors. */
#include "balancer/balancer.h"
#include "balancer/costs.h"
#include "balancer/policy.h"
#include "balancer/state.h"
#include "support/settings.h"

/* How often the CPU reconsiders tasks that it has left to the accelerators. */
#define RECONSIDER (5 * TD_MILLISECOND)

typedef struct {
    td_link_t link;
    int device;
    pthread_cond_t woken;
    td_task_t *task;
    bool will_reconsider;
} sleeper_t;

/* Idle executors. Accelerators come first, so they get a task that any device could run. */
static td_link_t sleepers = TD_LIST_EMPTY(sleepers);

static struct {
    size_t count;
    int devices[TD_MAX_DEVICES];
    double advantage;
    uint64_t running[TD_MAX_DEVICES], all_running;
    td_time_t last_progress;
} accelerators;

void td_balancer_add_accelerator(int device, double advantage)
{
    pthread_mutex_lock(&td_balancer.lock);
    accelerators.devices[accelerators.count++] = device;
    accelerators.advantage = advantage;
    pthread_mutex_unlock(&td_balancer.lock);
}

static bool cpu_should_help(void)
{
    const td_task_t *task = td_queues_next_for_any(&td_balancer.queues);
    if (task == NULL || accelerators.count == 0) {
        return true;
    }
    return td_policy_cpu_helps(&(td_contest_t){
        .costs = {td_costs_predict(task, TD_CPU), td_costs_predict(task, accelerators.devices[0])},
        .advantage = accelerators.advantage,
        .accelerators = accelerators.count,
        .queued = td_balancer.queues.for_accelerators,
        .running = accelerators.all_running,
        .stalled = accelerators.all_running > 0 ? td_now() - accelerators.last_progress : 0,
    });
}

static td_task_t *start_next(int device)
{
    td_task_t *task =
        td_queues_pop(&td_balancer.queues, device, device != TD_CPU || cpu_should_help());
    if (task != NULL) {
        td_list_append(&td_balancer.running, &task->link);
        task->started = td_now();
        task->running_on = device;
    }
    if (task != NULL && device != TD_CPU) {
        accelerators.running[device]++;
        accelerators.all_running++;
        accelerators.last_progress = task->started;
    }
    return task;
}

static bool can_run(int device, const td_task_t *task)
{
    if (task->device != TD_NO_DEVICE) {
        return task->device == device;
    }
    return task->affinity == TD_AFFINITY_ANY ||
           (task->affinity == TD_AFFINITY_CPU) == (device == TD_CPU);
}

td_estimate_t td_dispatch_estimate(const td_task_t *task)
{
    td_time_t best = 0;
    double rate = 0;
    for (size_t i = 0; i <= accelerators.count; i++) {
        int device = i < accelerators.count ? accelerators.devices[i] : TD_CPU;
        td_time_t time = can_run(device, task) ? td_costs_predict(task, device) : 0;
        rate += time > 0 ? 1 / (double)time : 0;
        if (time > 0 &&
            (task->started != 0 ? device == task->running_on : best == 0 || time < best)) {
            best = time;
        }
    }
    return (td_estimate_t){best, best > 0 ? (td_time_t)(1 / rate + 0.5) : 0};
}

static sleeper_t *find_sleeper(const td_task_t *task)
{
    sleeper_t *first = NULL;
    TD_LIST_FOR_EACH (link, &sleepers) {
        sleeper_t *sleeper = TD_CONTAINER(link, sleeper_t, link);
        if (!can_run(sleeper->device, task)) {
            continue;
        }
        if (task->warm_device == TD_NO_DEVICE || task->warm_device == sleeper->device) {
            return sleeper;
        }
        first = first != NULL ? first : sleeper;
    }
    return first;
}

/* An idle executor gets the task at once, so no other can take it and leave that one idle. */
void td_dispatch_wake(const td_task_t *task)
{
    sleeper_t *sleeper = find_sleeper(task);
    if (sleeper == NULL) {
        return;
    }
    sleeper->task = start_next(sleeper->device);
    if (sleeper->task != NULL) {
        td_list_remove(&sleeper->link);
    }
    if (sleeper->task != NULL || !sleeper->will_reconsider) {
        pthread_cond_signal(&sleeper->woken);
    }
}

int td_dispatch_draw(const td_task_t *task)
{
    size_t count = task->affinity != TD_AFFINITY_CPU ? accelerators.count : 0;
    size_t choices = count + (task->affinity != TD_AFFINITY_OFFLOAD || count == 0);
    size_t index = td_policy_draw(td_config.scatter_seed, task->uid.rank, task->uid.serial,
                                  TD_DRAW_DEVICE, choices);
    return index < count ? accelerators.devices[index] : TD_CPU;
}

static td_task_t *sleep_for_task(int device)
{
    sleeper_t self = {.device = device,
                      .woken = PTHREAD_COND_INITIALIZER,
                      .will_reconsider = td_queues_next_for_any(&td_balancer.queues) != NULL};
    (device == TD_CPU ? td_list_append : td_list_prepend)(&sleepers, &self.link);
    if (self.will_reconsider) {
        struct timespec until = td_timespec(td_now() + RECONSIDER);
        pthread_cond_clockwait(&self.woken, &td_balancer.lock, CLOCK_MONOTONIC, &until);
    } else {
        pthread_cond_wait(&self.woken, &td_balancer.lock);
    }
    if (self.task == NULL) {
        td_list_remove(&self.link);
    }
    return self.task;
}

td_task_t *td_balancer_take(int device)
{
    td_task_t *task = NULL;
    pthread_mutex_lock(&td_balancer.lock);
    while ((task = start_next(device)) == NULL && (task = sleep_for_task(device)) == NULL) {
    }
    pthread_mutex_unlock(&td_balancer.lock);
    return task;
}

static void count_stop(td_task_t *task, int device)
{
    td_list_remove(&task->link);
    task->started = 0;
    if (device != TD_CPU) {
        accelerators.running[device]--;
        accelerators.all_running--;
        accelerators.last_progress = td_now();
    }
}

void td_balancer_pass_on(td_task_t *task, int device)
{
    pthread_mutex_lock(&td_balancer.lock);
    count_stop(task, device);
    td_balancer_enqueue(task, true);
    pthread_mutex_unlock(&td_balancer.lock);
}

void td_balancer_finish(td_task_t *task, int device, td_time_t run_time)
{
    pthread_mutex_lock(&td_balancer.lock);
    td_balancer.mean_run_time = td_policy_learn(td_balancer.mean_run_time, run_time);
    /* The tasks of one accelerator overlap, so each holds it up for only a part of its time. */
    task->run_time =
        device == TD_CPU ? run_time : run_time / (td_time_t)accelerators.running[device];
    td_costs_learn(task, device, task->run_time);
    td_balancer.backlog--;
    count_stop(task, device);
    td_lending_check_watch();
    pthread_mutex_unlock(&td_balancer.lock);
    if (task->is_guest) {
        task->on_done(task);
    } else {
        td_balancer_finish_lent(task);
    }
}
