/* Hands the queued tasks to this rank's executors, and wakes as few of them as it can. */
#include "cores/owner.h"
#include "scheduler/contest.h"
#include "scheduler/devices.h"
#include "scheduler/scheduler.h"
#include "scheduler/state.h"
#include "scheduler/surplus.h"
#include "support/cores.h"
#include "support/settings.h"
#include "trace/events.h"

/* How often a device reconsiders tasks that it has left to others. */
#define RECONSIDER (5 * TD_MILLISECOND)

/* A task this short costs less than waking an executor for it. */
#define BRIEF (2 * TD_MICROSECOND)

/* After a brief task, more of its kind may gather for this long. */
#define DOZE (100 * TD_MICROSECOND)

/* Dozing would only delay a program that waits after every few. */
enum { SHORTEST_BURST = 8 };

/* The kernels that hold the threads which another needs may be waiting for a lock that it holds. */
#define LONGEST_WAIT_FOR_THREADS TD_SECOND

typedef struct {
    td_link_t sleepers;     /* all zeros until first used */
    td_executor_t *watcher; /* the sleeper that will reconsider */
    int returning;          /* executors that are about to look for a task unasked */
} crew_t;

static struct {
    const td_kernel_t *_Atomic kernel; /* of the CPU's last task, if that was brief */
    const td_task_t *running;          /* a task of that kernel */
    uint64_t starts;
    _Atomic uint64_t burst; /* tasks since a thread last waited for any */
    td_executor_t *_Atomic dozer;
} brief;

/* The scheduler's lock guards this and `brief`, except for their atomics. */
static struct {
    crew_t crews[TD_MAX_DEVICES];
    int widening; /* kernels that wait for more threads */
    pthread_cond_t threads_freed;
    atomic_int side_by_side;
    bool is_on_executor; /* the latest task to start, and not on its creator */
} dispatch = {.threads_freed = PTHREAD_COND_INITIALIZER, .side_by_side = 1};

static void tell_working(void)
{
    int threads = td_devices_working_threads();
    td_owner_set_working(threads, dispatch.is_on_executor);
    td_cores_set_working(threads);
}

static bool wait_until(pthread_cond_t *condition, td_time_t time)
{
    struct timespec until = td_timespec(time);
    return pthread_cond_clockwait(condition, &td_scheduler.lock.mutex, CLOCK_MONOTONIC, &until) ==
           0;
}

/* Nothing overtakes a kernel that waits for threads. Those that fill the CPU all go to one
 * executor, since libomp keeps a team for each. */
static bool fits_cpu(int lane, const td_task_t *task)
{
    int width = td_devices_width(task);
    return dispatch.widening == 0 && td_devices_cpu_has_room(width) &&
           (lane == 0 || task->on_turn != NULL || width < td_scheduler.cpu_threads);
}

static void note_start_on_cpu(const td_task_t *task)
{
    if (task->on_turn == NULL) {
        brief.running = task->kernel == brief.kernel ? task : NULL;
        brief.starts++;
    }
    atomic_store_explicit(&dispatch.side_by_side, td_scheduler.cpu_threads / task->width,
                          memory_order_relaxed);
}

/* The task that the device would start now, or NULL. */
typedef struct {
    const td_task_t *task;
    bool is_first;        /* of all its queues, and not only of those that are not for ANY */
    bool is_holding_back; /* time alone may change the answer */
} choice_t;

static choice_t choose(int device, int lane)
{
    const td_task_t *next = td_queues_peek(&td_scheduler.queues, device, true);
    if (next == NULL || (device == TD_CPU && brief.running != NULL)) {
        return (choice_t){.is_holding_back = next != NULL};
    }
    if (!td_devices_has(device)) {
        return (choice_t){next->device == device ? next : NULL, true, false};
    }
    if (device == TD_CPU && !fits_cpu(lane, next)) {
        return (choice_t){.is_holding_back = td_devices_cpu_has_room(1)}; /* it may leave */
    }
    if (td_devices_should_take(device, next)) {
        return (choice_t){next, true, true};
    }
    /* An overdue remote task may hide a task that no other device can run. */
    const td_task_t *own = td_queues_peek(&td_scheduler.queues, device, false);
    bool takes = own != NULL && own != next && (device != TD_CPU || fits_cpu(lane, own)) &&
                 td_devices_should_take(device, own);
    return (choice_t){takes ? own : NULL, false, true};
}

static td_task_t *start(int device, choice_t choice)
{
    td_task_t *task = td_queues_pop(&td_scheduler.queues, device, choice.is_first);
    td_devices_start(task, device);
    dispatch.is_on_executor = device == TD_CPU && task->on_turn == NULL;
    tell_working();
    if (device == TD_CPU) {
        note_start_on_cpu(task);
    }
    return task;
}

/* An emulated accelerator is its executors, and a trace has a track for each of a GPU's. */
static bool admits_creators(int device)
{
    return device == TD_CPU || (td_config.emulated_accelerators == 0 && !td_is_tracing());
}

/* Starts the tasks that their creators run, and returns the choice that follows them. */
static choice_t serve_creators(int device, int lane)
{
    choice_t choice = choose(device, lane);
    while (choice.task != NULL && choice.task->on_turn != NULL && admits_creators(device)) {
        td_task_t *task = start(device, choice);
        task->on_turn(task);
        choice = choose(device, lane);
    }
    return choice;
}

static td_task_t *start_next(const td_executor_t *executor, bool *is_holding_back_p)
{
    choice_t choice = serve_creators(executor->device, executor->lane);
    *is_holding_back_p = choice.is_holding_back;
    return choice.task != NULL ? start(executor->device, choice) : NULL;
}

/* An idle executor gets its task at once, so no other can take it and leave that one idle. */
static bool serve_crew(crew_t *crew)
{
    if (crew->returning > 0 || crew->sleepers.next == NULL || td_list_is_empty(&crew->sleepers)) {
        return false;
    }
    td_executor_t *sleeper = TD_CONTAINER(crew->sleepers.next, td_executor_t, link);
    bool is_holding_back = false;
    sleeper->task = start_next(sleeper, &is_holding_back);
    if (sleeper->task != NULL) {
        td_list_remove(&sleeper->link);
        crew->watcher = crew->watcher == sleeper ? NULL : crew->watcher;
        pthread_cond_signal(&sleeper->woken);
    } else if (is_holding_back && crew->watcher == NULL) {
        crew->watcher = sleeper;
        pthread_cond_signal(&sleeper->woken);
    }
    return sleeper->task != NULL;
}

/* In turns, with the accelerators first, so they get a task that any device would run as soon. */
static void serve_sleepers(void)
{
    for (bool has_served = true; has_served;) {
        has_served = false;
        for (size_t i = 0; i < td_scheduler.device_count; i++) {
            has_served |= serve_crew(&dispatch.crews[td_scheduler.devices[i]]);
        }
    }
    const td_task_t *next = td_queues_peek(&td_scheduler.queues, TD_CPU, true);
    if (next != NULL && next->on_turn != NULL) {
        serve_creators(TD_CPU, 0); /* the CPU may have no idle executor, or none at all */
    }
    td_lent_cores_announce();
}

static void rouse_dozer(void)
{
    if (brief.dozer != NULL) {
        pthread_cond_signal(&brief.dozer->woken);
        brief.dozer = NULL;
    }
}

void td_dispatch_wake(const td_task_t *task)
{
    if (brief.burst < SHORTEST_BURST) {
        brief.burst++;
    }
    if (!task->is_deferred || task->kernel != brief.kernel) {
        rouse_dozer();
    }
    int first = task->device > TD_CPU ? task->device : task->warm_device;
    if (first != TD_NO_DEVICE) {
        serve_crew(&dispatch.crews[first]);
    }
    serve_sleepers();
}

bool td_scheduler_runs_brief_tasks(void)
{
    return brief.kernel != NULL;
}

void td_scheduler_hurry(void)
{
    brief.burst = 0;
    td_scheduler.has_waited = true;
    atomic_store_explicit(&td_scheduler.has_waited_since_creation, true, memory_order_relaxed);
    td_surplus_hurry();
    if (brief.dozer != NULL) {
        td_lock(&td_scheduler.lock);
        if (td_queues_peek(&td_scheduler.queues, TD_CPU, true) != NULL) {
            rouse_dozer();
        }
        td_unlock(&td_scheduler.lock);
    }
}

void td_scheduler_size_cpu(int threads, int default_teams)
{
    td_lock(&td_scheduler.lock);
    td_scheduler.cpu_threads = threads;
    td_scheduler.default_teams = default_teams;
    dispatch.side_by_side = 1;
    serve_sleepers();
    td_unlock(&td_scheduler.lock);
}

void td_scheduler_use_slots(void)
{
    td_lock(&td_scheduler.lock);
    td_scheduler.has_slots = true;
    td_unlock(&td_scheduler.lock);
}

int td_scheduler_side_by_side(void)
{
    return dispatch.side_by_side;
}

/* Returns when the executor has a task, or should look for one. */
static void sleep_in_crew(td_executor_t *self, bool is_holding_back)
{
    crew_t *crew = &dispatch.crews[self->device];
    if (crew->sleepers.next == NULL) {
        td_list_init(&crew->sleepers);
    }
    /* The first lane stays in front. Otherwise the last to sleep has the warmest caches. */
    td_link_t *first = crew->sleepers.next;
    bool is_behind = self->lane > 0 && first != &crew->sleepers &&
                     TD_CONTAINER(first, td_executor_t, link)->lane == 0;
    td_list_prepend(is_behind ? first : &crew->sleepers, &self->link);
    crew->watcher = is_holding_back && crew->watcher == NULL ? self : crew->watcher;
    serve_sleepers();
    tell_working(); /* not between two tasks */
    while (self->task == NULL && crew->watcher != self) {
        pthread_cond_wait(&self->woken, &td_scheduler.lock.mutex);
    }
    uint64_t starts = brief.starts;
    for (td_time_t until = td_now() + RECONSIDER;
         self->task == NULL && wait_until(&self->woken, until);) {
    }
    if (self->task != NULL) {
        self->task->started = td_now(); /* waking up is no part of its time */
        return;
    }
    td_list_remove(&self->link);
    crew->watcher = NULL;
    if (self->device == TD_CPU && brief.starts == starts) {
        brief.running = NULL; /* it is not so brief after all */
    }
}

/* It still counts as returning, so nobody wakes it or another for each brief task. */
static void doze_if_idle(td_executor_t *self)
{
    if (self->may_doze && brief.burst >= SHORTEST_BURST && brief.dozer == NULL &&
        td_queues_peek(&td_scheduler.queues, TD_CPU, true) == NULL) {
        brief.dozer = self;
        serve_sleepers();
        wait_until(&self->woken, td_now() + DOZE);
        brief.dozer = brief.dozer == self ? NULL : brief.dozer;
    }
}

td_task_t *td_scheduler_take(td_executor_t *self)
{
    crew_t *crew = &dispatch.crews[self->device];
    td_lock(&td_scheduler.lock);
    if (self->task != NULL) {
        doze_if_idle(self);
        crew->returning--;
        self->task = NULL;
    }
    bool is_holding_back = false;
    while (self->task == NULL && (self->task = start_next(self, &is_holding_back)) == NULL) {
        sleep_in_crew(self, is_holding_back);
    }
    while (!td_devices_has(self->device) && serve_crew(crew)) {
    }
    serve_sleepers();
    self->is_last = self->device == TD_CPU && crew->returning == 0 &&
                    (crew->sleepers.next == NULL || td_list_is_empty(&crew->sleepers));
    td_unlock(&td_scheduler.lock);
    td_surplus_hurry();
    td_cores_yield_to_progress();
    return self->task;
}

void td_scheduler_widen(td_task_t *task)
{
    td_lock(&td_scheduler.lock);
    int width = td_devices_width(task);
    brief.running = brief.running == task ? NULL : brief.running;
    if (width > task->width) {
        td_devices_set_width(task, 0);
        pthread_cond_broadcast(&dispatch.threads_freed);
        td_time_t began = td_now(), until = began + ++dispatch.widening * LONGEST_WAIT_FOR_THREADS;
        while (!td_devices_cpu_has_room(width) && wait_until(&dispatch.threads_freed, until)) {
        }
        dispatch.widening--;
        td_devices_set_width(task, width);
        tell_working();
        task->started += td_now() - began;
    }
    serve_sleepers();
    td_unlock(&td_scheduler.lock);
}

/* Whether it will come back for another task. */
static bool is_lasting(const td_executor_t *executor)
{
    return !executor->is_creator && !executor->is_helper;
}

static void stop(const td_executor_t *executor, td_time_t now)
{
    td_task_t *task = executor->task;
    dispatch.crews[executor->device].returning += is_lasting(executor);
    brief.running = brief.running == task ? NULL : brief.running;
    td_devices_stop(task, now);
    if (dispatch.widening > 0) {
        pthread_cond_broadcast(&dispatch.threads_freed);
    }
}

void td_scheduler_retarget(td_task_t *task, td_affinity_t affinity, int device)
{
    td_lock(&td_scheduler.lock);
    task->affinity = affinity;
    task->device = device;
    td_unlock(&td_scheduler.lock);
}

void td_scheduler_pass_on(td_executor_t *self)
{
    td_time_t now = td_now();
    if (td_is_tracing()) {
        td_trace_task_end(self->task, self->task->width, 0, now);
    }
    td_lock(&td_scheduler.lock);
    stop(self, now);
    td_scheduler_enqueue(self->task, true);
    td_unlock(&td_scheduler.lock);
}

void td_scheduler_finish(td_executor_t *self, td_time_t now)
{
    td_task_t *task = self->task;
    int width = task->width;
    td_lock(&td_scheduler.lock);
    td_scheduler.mean_run_time = td_contest_learn(td_scheduler.mean_run_time, now - task->started);
    td_devices_learn(task, now);
    if (self->device == TD_CPU && is_lasting(self)) {
        atomic_store_explicit(&brief.kernel, task->run_time < BRIEF ? task->kernel : NULL,
                              memory_order_relaxed);
        self->may_doze = brief.kernel != NULL && task->is_deferred;
    }
    td_scheduler.backlog--;
    stop(self, now);
    if (td_is_tracing()) { /* before the next task looks for a track */
        td_trace_task_end(task, width, task->run_time, now);
    }
    if (!is_lasting(self)) {
        serve_sleepers();
        tell_working();
    }
    td_surplus_check_watch();
    td_unlock(&td_scheduler.lock);
    if (task->is_remote) {
        task->on_done(task);
    } else {
        td_scheduler_finish_own(task);
    }
}
