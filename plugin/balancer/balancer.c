#include "balancer/balancer.h"

#include "balancer/policy.h"
#include "balancer/queues.h"
#include "data/claims.h"
#include "data/lock.h"
#include "data/turns.h"
#include "support/settings.h"
#include "task/counters.h"

#include <pthread.h>

/* How often the CPU reconsiders tasks that it has left to the accelerators. */
#define RECONSIDER (5 * TD_MILLISECOND)

/* Taken after the data lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static td_queues_t queues;

typedef struct {
    td_link_t link;
    int device;
    pthread_cond_t woken;
    td_task_t *task;
    bool will_reconsider;
} sleeper_t;

/* Idle executors. Accelerators come first, so they get a task that any device could run. */
static td_link_t sleepers = TD_LIST_EMPTY(sleepers);

static uint64_t backlog, running;
static td_time_t mean_run_time, last_start;
static _Atomic uint64_t unfinished; /* tasks of this rank, wherever they are */

static struct {
    size_t count;
    int devices[TD_MAX_DEVICES];
    double advantage;
    uint64_t running[TD_MAX_DEVICES], all_running;
    td_time_t last_progress;
} accelerators;

/* OFFLOAD tasks that no accelerator of this rank can run. They are no part of the backlog. */
static td_link_t stranded = TD_LIST_EMPTY(stranded);
static bool has_remote_accelerators;

static void (*on_no_accelerator)(const td_task_t *task);

/* Tasks that the scatter policy is to send away. They are no part of the backlog either. */
static td_link_t scattered = TD_LIST_EMPTY(scattered);
static bool scatters_to_ranks;

static struct {
    td_bell_t *bell;
    uint64_t low, high;
} watch;

void td_balancer_init(void (*listener)(const td_task_t *task))
{
    td_queues_init(&queues);
    on_no_accelerator = listener;
}

void td_balancer_add_accelerator(int device, double advantage)
{
    pthread_mutex_lock(&lock);
    accelerators.devices[accelerators.count++] = device;
    accelerators.advantage = advantage;
    pthread_mutex_unlock(&lock);
}

static void ring_watch(void)
{
    if (watch.bell != NULL) {
        td_bell_ring_one(watch.bell);
        watch.bell = NULL;
    }
}

static void check_watch(void)
{
    if (backlog < watch.low || (backlog >= watch.high && queues.migratable > 0)) {
        ring_watch();
    }
}

static bool cpu_should_help(void)
{
    const td_task_t *task = td_queues_next_for_any(&queues);
    if (task == NULL || accelerators.count == 0) {
        return true;
    }
    return td_policy_cpu_helps(&(td_contest_t){
        .costs = task->kernel->costs,
        .advantage = accelerators.advantage,
        .accelerators = accelerators.count,
        .queued = queues.for_accelerators,
        .running = accelerators.all_running,
        .stalled = accelerators.all_running > 0 ? td_now() - accelerators.last_progress : 0,
    });
}

static td_task_t *start_next(int device)
{
    td_task_t *task = td_queues_pop(&queues, device, device != TD_CPU || cpu_should_help());
    if (task != NULL) {
        running++;
        last_start = td_now();
    }
    if (task != NULL && device != TD_CPU) {
        accelerators.running[device]++;
        accelerators.all_running++;
        accelerators.last_progress = last_start;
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
static void wake_for(const td_task_t *task)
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

static int draw_device(const td_task_t *task)
{
    size_t count = task->affinity != TD_AFFINITY_CPU ? accelerators.count : 0;
    size_t choices = count + (task->affinity != TD_AFFINITY_OFFLOAD || count == 0);
    size_t index = td_policy_draw(td_config.scatter_seed, task->uid.rank, task->uid.serial,
                                  TD_DRAW_DEVICE, choices);
    return index < count ? accelerators.devices[index] : TD_CPU;
}

static void set_aside(td_link_t *list, td_task_t *task)
{
    backlog--;
    td_list_append(list, &task->link);
    ring_watch();
}

/* The task is already counted in the backlog. */
static void enqueue(td_task_t *task, bool at_front)
{
    bool may_move = task->stay == TD_MAY_MOVE && task->device == TD_NO_DEVICE && !task->is_guest;
    bool needs_accelerator = task->affinity == TD_AFFINITY_OFFLOAD;
    if (scatters_to_ranks && may_move && (!needs_accelerator || has_remote_accelerators)) {
        set_aside(&scattered, task);
        return;
    }
    if (needs_accelerator && task->device == TD_NO_DEVICE && !task->fits_accelerator) {
        if (has_remote_accelerators && may_move) {
            set_aside(&stranded, task);
            return;
        }
        on_no_accelerator(task);
        task->affinity = TD_AFFINITY_ANY;
        enqueue(task, at_front);
        return;
    }
    if (td_config.policy == TD_POLICY_SCATTER && task->device == TD_NO_DEVICE) {
        task->device = draw_device(task);
    }
    td_queues_push(&queues, task, at_front);
    wake_for(task);
    check_watch();
}

static void add(td_task_t *task, bool is_ready, bool at_front)
{
    pthread_mutex_lock(&lock);
    backlog++;
    if (is_ready) {
        enqueue(task, at_front);
    }
    pthread_mutex_unlock(&lock);
}

void td_balancer_submit(td_task_t *task, const char *culprit)
{
    task->uid.serial = td_counters.created++;
    unfinished++;
    task->data->task = task;
    td_claims_enter(task->data);
    td_turns_enter(task->data);
    bool is_ready = task->data->predecessors == 0;
    if (!is_ready && task->stay == TD_MAY_MOVE) {
        task->stay = TD_STAY_SHARED_OUTPUT;
    }
    if (task->stay != TD_MAY_MOVE) {
        td_counters_note_stay(task, culprit);
    }
    add(task, is_ready, false);
}

void td_balancer_add_guest(td_task_t *task)
{
    add(task, true, false);
}

/* At the front, so that a task that no rank accepts does not shield those behind it. */
void td_balancer_take_back(td_task_t *task)
{
    add(task, true, true);
}

void td_balancer_drain(void)
{
    for (td_time_t start = td_now(); unfinished > 0;) {
        td_sleep(td_backoff(td_now() - start, 10 * TD_MILLISECOND));
    }
}

static td_task_t *sleep_for_task(int device)
{
    sleeper_t self = {.device = device,
                      .woken = PTHREAD_COND_INITIALIZER,
                      .will_reconsider = td_queues_next_for_any(&queues) != NULL};
    (device == TD_CPU ? td_list_append : td_list_prepend)(&sleepers, &self.link);
    if (self.will_reconsider) {
        struct timespec until = td_timespec(td_now() + RECONSIDER);
        pthread_cond_clockwait(&self.woken, &lock, CLOCK_MONOTONIC, &until);
    } else {
        pthread_cond_wait(&self.woken, &lock);
    }
    if (self.task == NULL) {
        td_list_remove(&self.link);
    }
    return self.task;
}

td_task_t *td_balancer_take(int device)
{
    td_task_t *task = NULL;
    pthread_mutex_lock(&lock);
    while ((task = start_next(device)) == NULL && (task = sleep_for_task(device)) == NULL) {
    }
    pthread_mutex_unlock(&lock);
    return task;
}

static void count_stop(int device)
{
    running--;
    if (device != TD_CPU) {
        accelerators.running[device]--;
        accelerators.all_running--;
        accelerators.last_progress = td_now();
    }
}

void td_balancer_pass_on(td_task_t *task, int device)
{
    pthread_mutex_lock(&lock);
    count_stop(device);
    enqueue(task, true);
    pthread_mutex_unlock(&lock);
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
    td_turns_leave(task->data, start_successor);
    td_data_unlock();
    task->on_done(task);
    unfinished--;
}

void td_balancer_finish(td_task_t *task, int device, td_time_t run_time)
{
    pthread_mutex_lock(&lock);
    mean_run_time = td_policy_learn(mean_run_time, run_time);
    td_costs_t *costs = &task->kernel->costs;
    if (device == TD_CPU) {
        costs->on_cpu = td_policy_learn(costs->on_cpu, run_time);
    } else {
        /* The tasks of one accelerator overlap, so each holds it up for only a part of its time. */
        costs->on_accelerator = td_policy_learn(costs->on_accelerator,
                                                run_time / (td_time_t)accelerators.running[device]);
    }
    backlog--;
    count_stop(device);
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
    td_workload_t workload = {backlog, queues.migratable, !td_list_is_empty(&stranded),
                              !td_list_is_empty(&scattered),
                              so_far > mean_run_time ? so_far : mean_run_time};
    pthread_mutex_unlock(&lock);
    return workload;
}

/* A task that takes its successors' output along would hold them all up. */
static bool may_leave(td_task_t *task)
{
    if (td_claims_have_successor(task->data)) {
        task->stay = TD_STAY_SHARED_OUTPUT;
    } else if (td_turns_have_successor(task->data)) {
        task->stay = TD_STAY_SHARED_RESIDENT;
    } else {
        return true;
    }
    td_counters_note_stay(task, NULL);
    enqueue(task, false);
    return false;
}

static td_task_t *pop_aside(td_link_t *list)
{
    td_link_t *link = td_list_pop(list);
    backlog += link != NULL;
    return link != NULL ? TD_CONTAINER(link, td_task_t, link) : NULL;
}

static td_task_t *pop_to_lend(td_loan_kind_t kind, int rank)
{
    if (kind == TD_LEND_STRANDED || kind == TD_LEND_SCATTERED) {
        return pop_aside(kind == TD_LEND_STRANDED ? &stranded : &scattered);
    }
    return td_queues_pop_migratable(&queues, kind == TD_LEND_ANY, rank);
}

td_task_t *td_balancer_lend(td_loan_kind_t kind, int rank)
{
    td_data_lock();
    pthread_mutex_lock(&lock);
    td_task_t *task = NULL;
    do {
        task = pop_to_lend(kind, rank);
    } while (task != NULL && !may_leave(task));
    backlog -= task != NULL;
    pthread_mutex_unlock(&lock);
    td_data_unlock();
    return task;
}

void td_balancer_set_remote_accelerators(bool are_available)
{
    pthread_mutex_lock(&lock);
    has_remote_accelerators = are_available;
    for (td_task_t *task = NULL; !are_available && (task = pop_aside(&stranded)) != NULL;) {
        enqueue(task, false);
    }
    pthread_mutex_unlock(&lock);
}

void td_balancer_set_scattering(bool is_on)
{
    pthread_mutex_lock(&lock);
    scatters_to_ranks = is_on;
    for (td_task_t *task = NULL; !is_on && (task = pop_aside(&scattered)) != NULL;) {
        enqueue(task, false);
    }
    pthread_mutex_unlock(&lock);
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
