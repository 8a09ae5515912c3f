#include "balancer/balancer.h"

#include "balancer/queues.h"
#include "data/claims.h"
#include "data/lock.h"
#include "task/counters.h"

#include <pthread.h>

/* Taken after the data lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static td_queues_t queues;

typedef struct {
    td_link_t link;
    int device;
    pthread_cond_t woken;
    td_task_t *task;
} sleeper_t;

/* Idle executors. Accelerators come first, so they get a task that any device could run. */
static td_link_t sleepers = TD_LIST_EMPTY(sleepers);

static uint64_t backlog, running;
static td_time_t mean_run_time, last_start;
static _Atomic uint64_t unfinished; /* tasks of this rank, wherever they are */

static struct {
    td_bell_t *bell;
    uint64_t low, high;
} watch;

void td_balancer_init(void)
{
    td_queues_init(&queues);
}

static void check_watch(void)
{
    if (watch.bell != NULL &&
        (backlog < watch.low || (backlog >= watch.high && queues.migratable > 0))) {
        td_bell_ring_one(watch.bell);
        watch.bell = NULL;
    }
}

static bool can_run(int device, const td_task_t *task)
{
    if (task->device != TD_NO_DEVICE) {
        return task->device == device;
    }
    return task->affinity == TD_AFFINITY_ANY ||
           (task->affinity == TD_AFFINITY_CPU) == (device == TD_CPU);
}

/* An idle executor gets the task at once, so none sleeps while a task that it could run waits. */
static void enqueue(td_task_t *task, bool at_front)
{
    td_queues_push(&queues, task, at_front);
    TD_LIST_FOR_EACH (link, &sleepers) {
        sleeper_t *sleeper = TD_CONTAINER(link, sleeper_t, link);
        if (can_run(sleeper->device, task)) {
            td_list_remove(link);
            sleeper->task = td_queues_pop(&queues, sleeper->device);
            pthread_cond_signal(&sleeper->woken);
            break;
        }
    }
    check_watch();
}

static void add(td_task_t *task, bool is_ready)
{
    pthread_mutex_lock(&lock);
    backlog++;
    if (is_ready) {
        enqueue(task, false);
    }
    pthread_mutex_unlock(&lock);
}

void td_balancer_submit(td_task_t *task)
{
    task->uid.serial = td_counters.created++;
    unfinished++;
    task->data->task = task;
    td_claims_enter(task->data);
    bool is_ready = task->data->predecessors == 0;
    if (!is_ready && task->stay == TD_MAY_MOVE) {
        task->stay = TD_STAY_SHARED_OUTPUT;
    }
    td_counters.stayed[task->stay]++;
    add(task, is_ready);
}

void td_balancer_add_guest(td_task_t *task)
{
    add(task, true);
}

/* At the front, so that a task that no rank accepts does not shield those behind it. */
void td_balancer_take_back(td_task_t *task)
{
    pthread_mutex_lock(&lock);
    backlog++;
    enqueue(task, true);
    pthread_mutex_unlock(&lock);
}

void td_balancer_drain(void)
{
    for (td_time_t start = td_now(); unfinished > 0;) {
        td_sleep(td_backoff(td_now() - start, 10 * TD_MILLISECOND));
    }
}

td_task_t *td_balancer_take(int device)
{
    pthread_mutex_lock(&lock);
    sleeper_t self = {.device = device, .woken = PTHREAD_COND_INITIALIZER};
    self.task = td_queues_pop(&queues, device);
    if (self.task == NULL) {
        (device == TD_CPU ? td_list_append : td_list_prepend)(&sleepers, &self.link);
    }
    while (self.task == NULL) {
        pthread_cond_wait(&self.woken, &lock);
    }
    running++;
    last_start = td_now();
    pthread_mutex_unlock(&lock);
    return self.task;
}

static void start_successor(td_binding_t *binding)
{
    pthread_mutex_lock(&lock);
    enqueue(binding->task, false);
    pthread_mutex_unlock(&lock);
}

void td_balancer_finish_lent(td_task_t *task)
{
    td_data_lock();
    td_claims_leave(task->data, start_successor);
    td_data_unlock();
    task->on_done(task);
    unfinished--;
}

void td_balancer_finish(td_task_t *task, td_time_t run_time)
{
    pthread_mutex_lock(&lock);
    backlog--;
    running--;
    mean_run_time = mean_run_time == 0 ? run_time : mean_run_time + (run_time - mean_run_time) / 8;
    check_watch();
    pthread_mutex_unlock(&lock);
    if (task->is_guest) {
        task->on_done(task);
    } else {
        td_balancer_finish_lent(task);
    }
}

td_workload_t td_balancer_workload(void)
{
    pthread_mutex_lock(&lock);
    /* A long task shows itself before it ends. */
    td_time_t so_far = running > 0 ? td_now() - last_start : 0;
    td_workload_t workload = {backlog, queues.migratable,
                              so_far > mean_run_time ? so_far : mean_run_time};
    pthread_mutex_unlock(&lock);
    return workload;
}

td_task_t *td_balancer_lend(bool allow_offload)
{
    td_data_lock();
    pthread_mutex_lock(&lock);
    td_task_t *task = NULL;
    while ((task = td_queues_pop_migratable(&queues, allow_offload)) != NULL &&
           td_claims_have_successor(task->data)) {
        task->stay = TD_STAY_SHARED_OUTPUT;
        td_counters.stayed[task->stay]++;
        enqueue(task, false);
    }
    backlog -= task != NULL;
    pthread_mutex_unlock(&lock);
    td_data_unlock();
    return task;
}

void td_balancer_watch(td_bell_t *bell, uint64_t low, uint64_t high)
{
    pthread_mutex_lock(&lock);
    watch.bell = bell;
    watch.low = low;
    watch.high = high;
    check_watch();
    pthread_mutex_unlock(&lock);
}
