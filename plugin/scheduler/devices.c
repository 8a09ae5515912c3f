#include "scheduler/devices.h"

#include "scheduler/contest.h"
#include "scheduler/costs.h"
#include "scheduler/diagnosis.h"
#include "scheduler/ledger.h"
#include "scheduler/scheduler.h"
#include "scheduler/state.h"
#include "support/array.h"
#include "support/settings.h"
#include "trace/timing.h"

#include <math.h>

/* Stands for the time of a kernel that has run nowhere, on the quickest device. */
#define NOMINAL_TIME ((double)TD_MILLISECOND)

/* Between a device and the host, in bytes a nanosecond. */
#define COPY_RATE 10.0

/* A device that does less of the work than this is not worth taking in tasks for. */
#define LEAST_CONTRIBUTION 0.06

typedef struct {
    double advantage; /* over the whole CPU, as guessed */
    size_t running;
    td_time_t last_progress; /* when it last finished a task, or stopped being idle */
    td_time_t passed_over;   /* what others have spent on tasks open to it, since it had one */
    uint64_t declined_at;    /* the count of changes when it last left a task while idle */
    bool is_warm;
} device_t;

/* Under the scheduler's lock. */
static struct {
    device_t of[TD_MAX_DEVICES];
    uint64_t changes;             /* the starts and ends of tasks, from 1 */
    int busy_threads;             /* of the CPU */
    TD_ARRAY(td_worker_t) rivals; /* scratch */
} devices = {.of = {[TD_CPU] = {.advantage = 1, .is_warm = true}}, .changes = 1};

#define FOR_EACH_RUNNING(task, device)                                                             \
    TD_LIST_FOR_EACH (link, &td_scheduler.running)                                                 \
        for (const td_task_t *task = TD_CONTAINER(link, td_task_t, link);                          \
             (task) != NULL && (task)->running_on == (device); (task) = NULL)

void td_scheduler_add_accelerator(int device, double advantage)
{
    td_lock(&td_scheduler.lock);
    devices.of[device].advantage = advantage;
    td_scheduler.devices[td_scheduler.device_count - 1] = device;
    td_scheduler.devices[td_scheduler.device_count++] = TD_CPU;
    td_unlock(&td_scheduler.lock);
}

bool td_devices_has(int device)
{
    return devices.of[device].advantage > 0;
}

/* It gets as many threads as on its own rank, and in every run. */
static int width_of_asking(const td_task_t *task)
{
    const td_launch_t *launch = &task->launch;
    int threads = launch->answers.threads;
    /* Its teams have one thread each, and can take turns. */
    if (task->is_narrow && launch->teams == 0 &&
        (launch->trip_count == 0 || launch->trip_count >= (uint64_t)threads)) {
        return 1;
    }
    int width = td_contest_width(launch, launch->teams >= 0 ? TD_FORKS : task->kernel->forking,
                                 launch->answers.default_teams, threads);
    return width < td_scheduler.cpu_threads ? width : td_scheduler.cpu_threads;
}

int td_devices_width(const td_task_t *task)
{
    if (!td_scheduler.has_slots && (task->launch.answers.questions & TD_ASKS_THREADS) != 0) {
        return width_of_asking(task);
    }
    if (td_scheduler.has_slots || task->is_narrow) {
        return 1;
    }
    return td_contest_width(&task->launch, task->kernel->forking, td_scheduler.default_teams,
                            td_scheduler.cpu_threads);
}

bool td_devices_cpu_has_room(int width)
{
    return devices.busy_threads == 0 || devices.busy_threads + width <= td_scheduler.cpu_threads;
}

int td_devices_working_threads(void)
{
    int threads = devices.busy_threads;
    for (size_t i = 0; i + 1 < td_scheduler.device_count; i++) {
        threads += (int)devices.of[td_scheduler.devices[i]].running;
    }
    /* One of those may have been sent home. */
    return threads > 0 ? threads : td_scheduler.on_lent_cores > 0;
}

void td_devices_set_width(td_task_t *task, int width)
{
    *(task->is_on_lent_core ? &td_scheduler.on_lent_cores : &devices.busy_threads) +=
        width - task->width;
    task->width = width;
}

static bool can_run(int device, const td_task_t *task)
{
    if (task->device != TD_NO_DEVICE) {
        return task->device == device;
    }
    return td_affinity_allows(task->affinity, device);
}

/* A kernel that cannot fill the CPU has only a part of it, but fills a GPU even less. */
static double guess_speed(const td_task_t *task, int device)
{
    int width = td_devices_width(task);
    bool is_narrow = width < td_scheduler.cpu_threads || task->launch.teams < 0;
    return device != TD_CPU && is_narrow
               ? fmin(1, devices.of[device].advantage * td_scheduler.cpu_threads / width)
               : devices.of[device].advantage;
}

static double time_spent(const td_task_t *task, td_time_t now)
{
    td_time_t since = task->running_on != TD_CPU ? devices.of[task->running_on].last_progress : 0;
    return (double)(now - (task->started > since ? task->started : since));
}

/* A first run that is still under way gives a lower bound. */
static double time_so_far(const td_task_t *task, int device, td_time_t now)
{
    double longest = 0;
    FOR_EACH_RUNNING (other, device) {
        longest = other->kernel == task->kernel ? fmax(longest, time_spent(other, now)) : longest;
    }
    return longest;
}

static double time_on(const td_task_t *task, int device, td_time_t now)
{
    td_time_t known = td_costs_predict(task, device);
    if (known > 0) {
        return (double)known;
    }
    double measured = 0, bound = 0;
    for (size_t i = 0; i < td_scheduler.device_count; i++) {
        int other = td_scheduler.devices[i];
        double speed = guess_speed(task, other);
        measured = fmax(measured, (double)td_costs_predict(task, other) * speed);
        bound = fmax(bound, speed * fmax(NOMINAL_TIME, time_so_far(task, other, now)));
    }
    return fmax((measured > 0 ? measured : bound) / guess_speed(task, device),
                time_so_far(task, device, now));
}

static double time_to_fetch(const td_task_t *task, int device)
{
    size_t bytes = 0;
    if (task->warm_device != TD_NO_DEVICE && task->warm_device != device) {
        TD_FOR_EACH_RESIDENT (buffer, task->data) {
            bytes += td_buffer_bytes(buffer);
        }
    }
    return (double)bytes / COPY_RATE;
}

/* A first run is taken to be at most half done. */
static double time_expected(const td_task_t *running, td_time_t now)
{
    td_time_t known = td_costs_predict(running, running->running_on);
    return known > 0
               ? (double)known
               : fmax(time_on(running, running->running_on, now), 2 * time_spent(running, now));
}

/* For the queued tasks that are the device's alone, and come first. */
static double time_ahead(int device, td_time_t now)
{
    const td_queues_t *queues = &td_scheduler.queues;
    size_t tasks =
        queues->bound[device] + (device == TD_CPU ? queues->unbound[TD_AFFINITY_CPU] : 0);
    if (tasks == 0) {
        return 0;
    }
    const td_task_t *first = td_queues_peek(queues, device, false);
    double part = device == TD_CPU ? (double)td_devices_width(first) / td_scheduler.cpu_threads : 1;
    return (double)tasks * part * time_on(first, device, now);
}

static td_worker_t view_accelerator(const td_task_t *task, int device, td_time_t now)
{
    double held = 0, spent = (double)(now - devices.of[device].last_progress);
    FOR_EACH_RUNNING (other, device) {
        held += time_expected(other, now);
    }
    return (td_worker_t){.busy = (held > 0 ? td_contest_time_left(held, spent) : 0) +
                                 time_to_fetch(task, device),
                         .time = time_on(task, device, now),
                         .lanes = 1};
}

/* Serial tasks go to whichever thread comes free. Others may have to wait for all. */
static void add_cpu_as_rival(const td_task_t *task, td_time_t now)
{
    int width = td_devices_width(task), idle = td_scheduler.cpu_threads - devices.busy_threads;
    double time = time_on(task, TD_CPU, now), ahead = time_ahead(TD_CPU, now);
    double fetch = time_to_fetch(task, TD_CPU), longest = 0;
    bool is_serial = width == 1 && ahead == 0;
    FOR_EACH_RUNNING (other, TD_CPU) {
        double left = td_contest_time_left(time_expected(other, now), time_spent(other, now));
        longest = fmax(longest, left);
        if (is_serial) {
            TD_ARRAY_PUSH(&devices.rivals, (td_worker_t){left + fetch, time, other->width});
        }
    }
    if (ahead == 0 && idle >= width) {
        TD_ARRAY_PUSH(&devices.rivals, (td_worker_t){fetch, time, idle / width});
    } else if (!is_serial) {
        TD_ARRAY_PUSH(&devices.rivals, (td_worker_t){longest + ahead + fetch, time,
                                                     td_scheduler.cpu_threads / width});
    }
}

static bool is_far_slower(double time)
{
    for (size_t i = 0; i < devices.rivals.count; i++) {
        if (time > 2 * devices.rivals.items[i].time) {
            return true;
        }
    }
    return false;
}

/* Idle devices may look at different tasks, and could each leave theirs to the other for ever. */
static bool is_rival(int device, int other, const td_task_t *task)
{
    return other != device && can_run(other, task) &&
           (devices.of[device].running > 0 || devices.of[other].declined_at != devices.changes);
}

/* Taking one early overlaps no copy, and only keeps it from a device that comes free first. */
static bool is_shard_at_hand(int device, const td_task_t *task)
{
    enum { NOTABLE_BYTES = 64 << 10 };
    return td_task_is_shard(task) &&
           (task->warm_device == device || td_binding_bytes(task->data) < NOTABLE_BYTES);
}

static bool wins_contest(int device, const td_task_t *task)
{
    if (td_scheduler.has_slots && device != TD_CPU) {
        return devices.of[device].running == 0;
    }
    if (td_scheduler.device_count == 1 || task->device != TD_NO_DEVICE ||
        task->affinity == TD_AFFINITY_CPU ||
        (td_scheduler.device_count == 2 && task->affinity == TD_AFFINITY_OFFLOAD)) {
        return true;
    }
    if (device != TD_CPU && devices.of[device].running > 0 && is_shard_at_hand(device, task)) {
        return false;
    }
    td_time_t now = td_now();
    bool is_measured = false;
    devices.rivals.count = 0;
    for (size_t i = 0; i < td_scheduler.device_count; i++) {
        int other = td_scheduler.devices[i];
        is_measured |= td_costs_predict(task, other) > 0;
        if (!is_rival(device, other, task)) {
            continue;
        }
        if (other == TD_CPU) {
            add_cpu_as_rival(task, now);
        } else {
            td_worker_t rival = view_accelerator(task, other, now);
            rival.busy += time_ahead(other, now);
            TD_ARRAY_PUSH(&devices.rivals, rival);
        }
    }
    const size_t *unbound = td_scheduler.queues.unbound;
    bool is_any = task->affinity == TD_AFFINITY_ANY;
    size_t queued = unbound[TD_AFFINITY_OFFLOAD] + (is_any ? unbound[TD_AFFINITY_ANY] : 0);
    /* Other ranks may shorten the queue, and cannot take back what a slow device holds. */
    size_t may_leave = td_scheduler.has_peers ? td_scheduler.queues.migratable / 2 : 0;
    if (td_scheduler.has_peers && device != TD_CPU && devices.of[device].running > 0 &&
        is_far_slower(time_on(task, device, now))) {
        return false;
    }
    return td_contest_takes(&(td_contest_t){
        .self = device != TD_CPU
                    ? view_accelerator(task, device, now)
                    : (td_worker_t){time_to_fetch(task, device), time_on(task, device, now), 1},
        .rivals = devices.rivals.items,
        .rival_count = devices.rivals.count,
        .queued = queued > may_leave ? queued - may_leave : 1,
        .passed_over = is_measured ? (double)devices.of[device].passed_over : 0,
        .is_exploring = device != TD_CPU && td_costs_predict(task, device) == 0 &&
                        time_so_far(task, device, now + 1) > 0,
    });
}

bool td_devices_should_take(int device, const td_task_t *task)
{
    bool takes = wins_contest(device, task);
    if (!takes && devices.of[device].running == 0) {
        devices.of[device].declined_at = devices.changes;
    }
    return takes;
}

void td_devices_start(td_task_t *task, int device)
{
    devices.changes++;
    __builtin_prefetch(task->data);
    __builtin_prefetch(task->link.next); /* likely the next to start */
    task->started = td_now();
    if (td_list_is_empty(&td_scheduler.running)) {
        td_ledger_start(task->started);
    }
    if (td_is_timing()) {
        td_timing_note(TD_TIMED_TASK, device, 1);
    }
    td_list_append(&td_scheduler.running, &task->link);
    task->running_on = device;
    td_devices_set_width(task, device == TD_CPU ? td_devices_width(task) : 0);
    if (devices.of[device].running++ == 0) {
        devices.of[device].last_progress = task->started;
    }
    if (task->device == TD_NO_DEVICE && task->affinity != TD_AFFINITY_CPU) {
        devices.of[device].passed_over = 0;
    }
}

void td_devices_learn(td_task_t *task, td_time_t now)
{
    int device = task->running_on;
    task->run_time = (td_time_t)fmax(1, time_spent(task, now) - (double)task->fetch_time);
    /* A GPU's first task also loads the program there. */
    if (devices.of[device].is_warm || td_config.emulated_accelerators > 0) {
        td_costs_learn(task, device, task->run_time);
    }
    devices.of[device].is_warm = true;
    bool is_part = device == TD_CPU && task->width != td_scheduler.cpu_threads;
    td_time_t spent =
        is_part ? task->run_time * task->width / td_scheduler.cpu_threads : task->run_time;
    if (td_is_timing()) {
        td_timing_add_run(task, spent);
    }
    if (task->created != 0 && !task->is_remote) {
        td_diagnosis_note(task, spent);
    }
    if (!task->is_remote) {
        td_ledger_add_run(task, now);
        td_scheduler.step.work += spent;
        td_scheduler.step.own_end = now;
    }
    for (size_t i = 0; i < td_scheduler.device_count; i++) {
        int other = td_scheduler.devices[i];
        devices.of[other].passed_over += other != device && can_run(other, task) ? spent : 0;
    }
}

void td_devices_stop(td_task_t *task, td_time_t now)
{
    device_t *device = &devices.of[task->running_on];
    td_list_remove(&task->link);
    if (td_list_is_empty(&td_scheduler.running)) {
        td_ledger_stop(now);
    }
    if (td_is_timing()) {
        td_timing_note(TD_TIMED_TASK, task->running_on, -1);
    }
    task->started = 0;
    td_devices_set_width(task, 0);
    devices.changes++;
    device->running--;
    device->last_progress = now > device->last_progress ? now : device->last_progress;
}

td_estimate_t td_devices_estimate(const td_task_t *task)
{
    td_time_t times[TD_MAX_DEVICES], best = 0, slowest = 0;
    double rate = 0;
    for (size_t i = 0; i < td_scheduler.device_count; i++) {
        int device = td_scheduler.devices[i];
        td_time_t time = times[i] = can_run(device, task) ? td_costs_predict(task, device) : 0;
        if (time == 0) {
            continue;
        }
        rate += (device == TD_CPU ? td_scheduler.cpu_threads / td_devices_width(task) : 1) /
                (double)time;
        if (task->started != 0 ? device == task->running_on : best == 0 || time < best) {
            best = time;
        }
    }
    for (size_t i = 0; i < td_scheduler.device_count && td_scheduler.device_count > 1; i++) {
        bool is_worth_using = (double)times[i] * rate <= 1 / LEAST_CONTRIBUTION;
        slowest = is_worth_using && times[i] > slowest ? times[i] : slowest;
    }
    return (td_estimate_t){best, best > 0 ? (td_time_t)fmax(1, 1 / rate + 0.5) : 0, slowest};
}

td_time_t td_devices_time_spent(const td_task_t *task, td_time_t now)
{
    FOR_EACH_RUNNING (first, task->running_on) {
        return first == task || task->running_on == TD_CPU ? (td_time_t)time_spent(task, now) : 0;
    }
    return 0;
}

int td_devices_draw(const td_task_t *task)
{
    size_t accelerators = task->affinity != TD_AFFINITY_CPU ? td_scheduler.device_count - 1 : 0;
    size_t choices = accelerators + (task->affinity != TD_AFFINITY_OFFLOAD || accelerators == 0);
    size_t index = td_contest_draw(td_config.scatter_seed, task->uid, TD_DRAW_DEVICE, choices);
    return index < accelerators ? td_scheduler.devices[index] : TD_CPU;
}
