#include "trace/timing.h"

#include "data/handle.h"
#include "support/lock.h"
#include "task/counters.h"
#include "trace/meter.h"

#include <time.h>

atomic_bool td_timing_is_on;

static td_lock_t lock = TD_BUSY_LOCK(TD_LOCK_LEAF); /* guards what follows */
static struct timing {
    td_time_t began;
    double process_time; /* then */
    double program_end;  /* or 0 */
    td_meter_t meter;
    td_accelerator_meter_t accelerators[TD_MAX_DEVICES];
} timing;

static double seconds(double nanoseconds)
{
    return nanoseconds / TD_SECOND;
}

static double now(void)
{
    return seconds((double)(td_now() - timing.began));
}

static double process_time(void)
{
    struct timespec time = {0};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec + seconds((double)time.tv_nsec);
}

static void on_fork_child(void)
{
    lock = (td_lock_t)TD_BUSY_LOCK(TD_LOCK_LEAF);
    timing = (struct timing){.began = td_now(), .process_time = process_time()};
}

void td_timing_start(void)
{
    if (!td_is_timing()) {
        pthread_atfork(NULL, NULL, on_fork_child);
    }
    td_lock(&lock);
    if (timing.meter.tasks_or_waits.open == 0) {
        timing = (struct timing){.began = td_now(), .process_time = process_time()};
    }
    td_timing_is_on = true;
    td_unlock(&lock);
}

void td_timing_note(td_timed_t what, int device, int change)
{
    td_lock(&lock);
    if (what == TD_TIMED_TASK) {
        td_meter_task(&timing.meter, change, now());
    } else if (what == TD_TIMED_WAIT) {
        td_meter_wait(&timing.meter, change, now());
    } else if (what == TD_TIMED_KERNEL) {
        td_meter_kernel(&timing.accelerators[device], change, now());
    } else {
        td_meter_copy(&timing.accelerators[device], change, now());
    }
    td_unlock(&lock);
}

td_time_t td_timing_help(const td_task_t *task, td_time_t time)
{
    return (td_time_t)td_meter_help((double)time, (double)task->slices, (double)task->helped);
}

void td_timing_add_run(const td_task_t *task, td_time_t time)
{
    td_lock(&lock);
    *(task->is_remote ? &timing.meter.remote : &timing.meter.own) += seconds((double)time);
    *(task->is_remote ? &timing.meter.remote_help : &timing.meter.own_help) +=
        seconds((double)(task->is_on_lent_core ? time : td_timing_help(task, time)));
    if (task->running_on == TD_CPU && !task->is_on_lent_core) {
        timing.meter.on_cpu += seconds((double)time);
    }
    td_unlock(&lock);
}

void td_timing_add_sent(double time)
{
    td_lock(&lock);
    timing.meter.sent += seconds(time);
    td_unlock(&lock);
}

void td_timing_end_program(void)
{
    td_lock(&lock);
    timing.program_end = now();
    td_meter_wait(&timing.meter, 1, timing.program_end);
    td_unlock(&lock);
}

td_times_t td_timing_read(int cpu_threads)
{
    td_lock(&lock);
    timing.meter.borrowed = seconds((double)td_counters.borrowed_nanoseconds);
    timing.meter.lent = seconds((double)td_counters.lent_nanoseconds);
    timing.meter.fetching = seconds((double)td_handles_waited());
    td_times_t times = td_meter_read(&timing.meter, cpu_threads, now());
    times.of[TD_PROCESS_TIME] = process_time() - timing.process_time;
    if (timing.program_end > 0) {
        times.of[TD_ELAPSED] = timing.program_end;
    }
    td_unlock(&lock);
    return times;
}

void td_timing_add_accelerator(td_times_t *times, int device)
{
    td_lock(&lock);
    td_meter_add_accelerator(times, &timing.accelerators[device], now());
    td_unlock(&lock);
}
