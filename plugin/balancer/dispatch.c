/* Hands the queued tasks to this rank's executors, and wakes as few of them as it can. */
#include "balancer/balancer.h"
#include "balancer/devices.h"
#include "balancer/policy.h"
#include "balancer/state.h"
#include "support/cores.h"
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

static crew_t crews[TD_MAX_DEVICES];

static struct {
    const td_kernel_t *kernel; /* of the CPU's last task, if that was brief */
    const td_task_t *running;  /* a task of that kernel */
    uint64_t starts;
    _Atomic uint64_t burst; /* tasks since a thread last waited for any */
    td_executor_t *_Atomic dozer;
} brief;

static int widening; /* kernels that wait for more threads */
static pthread_cond_t threads_freed = PTHREAD_COND_INITIALIZER;
static atomic_int side_by_side = 1;

static bool wait_until(pthread_cond_t *condition, td_time_t time)
{
    struct timespec until = td_timespec(time);
    return pthread_cond_clockwait(condition, &td_balancer.lock, CLOCK_MONOTONIC, &until) == 0;
}

/* Nothing overtakes a kernel that waits for threads. Those that fill the CPU all go to one
 * executor, since libomp keeps a team for each. */
static bool fits_cpu(const td_executor_t *executor, const td_task_t *task)
{
    int width = td_devices_width(task);
    return widening == 0 && td_devices_cpu_has_room(width) &&
           (executor->lane == 0 || width < td_devices_cpu_threads());
}

static void note_start_on_cpu(const td_task_t *task)
{
    brief.running = task->kernel == brief.kernel ? task : NULL;
    brief.starts++;
    atomic_store_explicit(&side_by_side, td_devices_cpu_threads() / task->width,
                          memory_order_relaxed);
}

/* Sets *is_holding_back_p if time alone may change the answer. */
static td_task_t *start_next(const td_executor_t *executor, bool *is_holding_back_p)
{
    int device = executor->device;
    const td_task_t *next = td_queues_peek(&td_balancer.queues, device, true);
    *is_holding_back_p = next != NULL;
    if (next == NULL || (device == TD_CPU && brief.running != NULL)) {
        return NULL;
    }
    if (device == TD_CPU && !fits_cpu(executor, next)) {
        *is_holding_back_p = td_devices_cpu_has_room(1); /* the task may leave the rank */
        return NULL;
    }
    bool takes = td_devices_should_take(device, next);
    if (!takes) {
        /* An overdue guest may hide a task that no other device can run. */
        const td_task_t *own = td_queues_peek(&td_balancer.queues, device, false);
        if (own == NULL || own == next || (device == TD_CPU && !fits_cpu(executor, own)) ||
            !td_devices_should_take(device, own)) {
            return NULL;
        }
    }
    td_task_t *task = td_queues_pop(&td_balancer.queues, device, takes);
    td_devices_start(task, device);
    td_cores_set_working(td_devices_working_threads());
    if (device == TD_CPU) {
        note_start_on_cpu(task);
    }
    return task;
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
        for (size_t i = 0; i < td_devices_count(); i++) {
            has_served |= serve_crew(&crews[td_devices_at(i)]);
        }
    }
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
    if (task->warm_device != TD_NO_DEVICE) {
        serve_crew(&crews[task->warm_device]);
    }
    serve_sleepers();
}

void td_balancer_hurry(void)
{
    brief.burst = 0;
    if (brief.dozer != NULL) {
        pthread_mutex_lock(&td_balancer.lock);
        if (td_queues_peek(&td_balancer.queues, TD_CPU, true) != NULL) {
            rouse_dozer();
        }
        pthread_mutex_unlock(&td_balancer.lock);
    }
}

void td_balancer_add_accelerator(int device, double advantage)
{
    pthread_mutex_lock(&td_balancer.lock);
    td_devices_add_accelerator(device, advantage);
    pthread_mutex_unlock(&td_balancer.lock);
}

void td_balancer_size_cpu(int threads, int default_teams)
{
    pthread_mutex_lock(&td_balancer.lock);
    td_devices_size_cpu(threads, default_teams);
    side_by_side = 1;
    serve_sleepers();
    pthread_mutex_unlock(&td_balancer.lock);
}

void td_balancer_use_seats(void)
{
    pthread_mutex_lock(&td_balancer.lock);
    td_balancer.has_seats = true;
    pthread_mutex_unlock(&td_balancer.lock);
}

int td_balancer_side_by_side(void)
{
    return side_by_side;
}

/* Returns when the executor has a task, or should look for one. */
static void sleep_in_crew(td_executor_t *self, bool is_holding_back)
{
    crew_t *crew = &crews[self->device];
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
    td_cores_set_working(td_devices_working_threads()); /* not between two tasks */
    while (self->task == NULL && crew->watcher != self) {
        pthread_cond_wait(&self->woken, &td_balancer.lock);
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
        td_queues_peek(&td_balancer.queues, TD_CPU, true) == NULL) {
        brief.dozer = self;
        serve_sleepers();
        wait_until(&self->woken, td_now() + DOZE);
        brief.dozer = brief.dozer == self ? NULL : brief.dozer;
    }
}

td_task_t *td_balancer_take(td_executor_t *self)
{
    crew_t *crew = &crews[self->device];
    pthread_mutex_lock(&td_balancer.lock);
    if (self->task != NULL) {
        doze_if_idle(self);
        crew->returning--;
        self->task = NULL;
    }
    bool is_holding_back = false;
    while (self->task == NULL && (self->task = start_next(self, &is_holding_back)) == NULL) {
        sleep_in_crew(self, is_holding_back);
    }
    serve_sleepers();
    self->is_last = self->device == TD_CPU && crew->returning == 0 &&
                    (crew->sleepers.next == NULL || td_list_is_empty(&crew->sleepers));
    pthread_mutex_unlock(&td_balancer.lock);
    return self->task;
}

void td_balancer_widen(td_task_t *task)
{
    pthread_mutex_lock(&td_balancer.lock);
    int width = td_devices_width(task);
    brief.running = brief.running == task ? NULL : brief.running;
    if (width > task->width) {
        td_devices_set_width(task, 0);
        pthread_cond_broadcast(&threads_freed);
        td_time_t start = td_now(), until = start + ++widening * LONGEST_WAIT_FOR_THREADS;
        while (!td_devices_cpu_has_room(width) && wait_until(&threads_freed, until)) {
        }
        widening--;
        td_devices_set_width(task, width);
        td_cores_set_working(td_devices_working_threads());
        task->started += td_now() - start;
    }
    serve_sleepers();
    pthread_mutex_unlock(&td_balancer.lock);
}

static void stop(td_task_t *task, td_time_t now)
{
    crews[task->running_on].returning++;
    brief.running = brief.running == task ? NULL : brief.running;
    td_devices_stop(task, now);
    if (widening > 0) {
        pthread_cond_broadcast(&threads_freed);
    }
}

void td_balancer_retarget(td_task_t *task, td_affinity_t affinity, int device)
{
    pthread_mutex_lock(&td_balancer.lock);
    task->affinity = affinity;
    task->device = device;
    pthread_mutex_unlock(&td_balancer.lock);
}

void td_balancer_pass_on(td_executor_t *self)
{
    td_time_t now = td_now();
    if (td_is_tracing()) {
        td_trace_task_end(self->task->width, 0, now);
    }
    pthread_mutex_lock(&td_balancer.lock);
    stop(self->task, now);
    td_balancer_enqueue(self->task, true);
    pthread_mutex_unlock(&td_balancer.lock);
}

void td_balancer_finish(td_executor_t *self, td_time_t now)
{
    td_task_t *task = self->task;
    int width = task->width;
    pthread_mutex_lock(&td_balancer.lock);
    td_balancer.mean_run_time = td_policy_learn(td_balancer.mean_run_time, now - task->started);
    td_devices_learn(task, now);
    if (self->device == TD_CPU) {
        brief.kernel = task->run_time < BRIEF ? task->kernel : NULL;
        self->may_doze = brief.kernel != NULL && task->is_deferred;
    }
    td_balancer.backlog--;
    stop(task, now);
    td_lending_check_watch();
    pthread_mutex_unlock(&td_balancer.lock);
    if (td_is_tracing()) {
        td_trace_task_end(width, task->run_time, now);
    }
    if (task->is_guest) {
        task->on_done(task);
    } else {
        td_balancer_finish_lent(task);
    }
}
