// RUN: %unit/devices
#include "scheduler/contest.h"
#include "unit.h"

#include <math.h>

enum { EXECUTORS = 3, MOST_DEVICES = 5 };

/* Device 0 is the CPU, whose lanes work side by side. An accelerator holds a task for each
 * executor, and runs them one after another. */
typedef struct {
    int tasks, devices, lanes;
    double time[MOST_DEVICES];
    double guess[MOST_DEVICES]; /* until the device has finished a task */
    bool is_known;
} job_t;

typedef struct {
    double now, ends[MOST_DEVICES], passed_over[MOST_DEVICES];
    int queued, held[MOST_DEVICES], done[MOST_DEVICES];
} run_t;

/* The CPU's lanes start together here, so it is one worker. */
static td_worker_t view(const job_t *job, const run_t *run, int device)
{
    double time = run->done[device] > 0 ? job->time[device] : job->guess[device];
    double spent = run->now - (run->ends[device] - job->time[device]);
    int turns = device == 0 ? run->held[0] == job->lanes : run->held[device];
    bool is_first = !job->is_known && run->done[device] == 0 && run->held[device] > 0;
    double held = turns * (is_first ? fmax(time, 2 * spent) : time);
    time = is_first ? fmax(time, spent) : time;
    return (td_worker_t){turns > 0 ? td_contest_time_left(held, spent) : 0, time,
                         device == 0 ? job->lanes : 1};
}

static bool offer(const job_t *job, run_t *run, int device)
{
    bool has_started = run->held[0] > 0 && run->ends[0] != run->now + job->time[0];
    if (run->queued == 0 || run->held[device] == (device == 0 ? job->lanes : EXECUTORS) ||
        (device == 0 && has_started)) {
        return false;
    }
    td_worker_t rivals[MOST_DEVICES];
    td_contest_t contest = {.self = view(job, run, device),
                            .rivals = rivals,
                            .queued = run->queued,
                            .passed_over = run->passed_over[device],
                            .is_exploring = !job->is_known && device > 0 &&
                                            run->done[device] == 0 && run->held[device] > 0};
    for (int other = 0; other < job->devices; other++) {
        if (other != device) {
            rivals[contest.rival_count++] = view(job, run, other);
        }
    }
    if (!td_contest_takes(&contest)) {
        return false;
    }
    run->ends[device] = run->held[device]++ == 0 ? run->now + job->time[device] : run->ends[device];
    run->passed_over[device] = 0;
    run->queued--;
    return true;
}

/* There is no timer, so a task that every device declines fails the test. */
static run_t simulate(const job_t *job)
{
    run_t run = {.queued = job->tasks};
    for (int left = job->tasks; left > 0;) {
        for (bool has_taken = true; has_taken;) {
            has_taken = false;
            for (int device = job->devices - 1; device >= 0; device--) {
                has_taken |= offer(job, &run, device);
            }
        }
        int next = 0;
        for (int device = 1; device < job->devices; device++) {
            bool is_sooner = run.held[next] == 0 || run.ends[device] < run.ends[next];
            next = run.held[device] > 0 && is_sooner ? device : next;
        }
        assert_true(run.held[next] > 0);
        int finished = next == 0 ? run.held[0] : 1;
        run.now = run.ends[next];
        run.ends[next] += job->time[next];
        run.held[next] -= finished;
        run.done[next] += finished;
        left -= finished;
        for (int device = 0; device < job->devices; device++) {
            run.passed_over[device] += device != next ? job->time[next] : 0;
        }
    }
    return run;
}

/* For equal tasks, giving each to the device that finishes it first is the best there is. */
static double ideal(const job_t *job)
{
    int turns[MOST_DEVICES] = {0};
    double end = 0;
    for (int left = job->tasks; left > 0;) {
        int best = 0;
        for (int device = 1; device < job->devices; device++) {
            if ((turns[device] + 1) * job->time[device] < (turns[best] + 1) * job->time[best]) {
                best = device;
            }
        }
        end = ++turns[best] * job->time[best];
        left -= best == 0 ? job->lanes : 1;
    }
    return end;
}

static job_t random_job(void)
{
    job_t job = {.tasks = 50 + (int)random_below(300),
                 .devices = 2 + (int)random_below(MOST_DEVICES - 1),
                 .lanes = 1 + (int)random_below(4)};
    size_t spread = random_below(2) == 0 ? 300 : 30000;
    for (int device = 0; device < job.devices; device++) {
        job.time[device] = job.guess[device] = (double)(100 + random_below(spread));
    }
    return job;
}

TEST(devices_of_known_speed_come_within_five_percent_of_the_ideal)
{
    for (int trial = 0; trial < 3000; trial++) {
        job_t job = random_job();
        job.is_known = true;
        double time = simulate(&job).now;
        if (time > 1.05 * ideal(&job)) {
            fail_msg("trial %d: %g, where %g is possible", trial, time, ideal(&job));
        }
    }
}

TEST(overrating_a_device_costs_at_most_its_one_task)
{
    for (int trial = 0; trial < 3000; trial++) {
        job_t job = random_job();
        size_t overrated = random_below(job.devices);
        job.guess[overrated] /= (double)(1 + random_below(1000));
        assert_true(simulate(&job).now <= 1.05 * ideal(&job) + job.time[overrated]);
    }
}

TEST(a_device_that_is_too_slow_for_the_queue_takes_nothing)
{
    assert_int_equal(simulate(&(job_t){40, 2, 1, {1, 50}, {1, 50}, false}).done[1], 0);
    assert_int_equal(simulate(&(job_t){40, 2, 1, {50, 1}, {50, 1}, false}).done[0], 0);
    assert_int_equal(simulate(&(job_t){40, 3, 1, {50, 50, 1}, {50, 50, 1}, false}).done[2], 40);
}

TEST(of_any_devices_at_least_one_takes_the_task)
{
    for (int trial = 0; trial < 10000; trial++) {
        td_worker_t all[2 * MOST_DEVICES];
        size_t count = 1 + random_below(MOST_DEVICES), takers = 0;
        for (size_t i = 0; i < count; i++) {
            all[i] = all[count + i] =
                (td_worker_t){(double)random_below(9) / 10, (double)(1 + random_below(9)) / 10, 1};
        }
        for (size_t i = 0; i < count; i++) {
            takers +=
                td_contest_takes(&(td_contest_t){all[i], &all[i + 1], count - 1, 1, 0, false});
        }
        assert_true(takers > 0);
    }
}

TEST(a_slow_device_steps_in_when_the_fast_one_stalls)
{
    td_worker_t fast = {td_contest_time_left(3, 1), 1, 1};
    td_contest_t contest = {{0, 100, 1}, &fast, 1, .queued = 1};
    assert_false(td_contest_takes(&contest));
    fast.busy = td_contest_time_left(3, 103);
    assert_true(td_contest_takes(&contest));
}

TEST(a_device_that_was_slow_once_gets_another_try)
{
    td_contest_t contest = {{0, 100, 1}, &(td_worker_t){0, 1, 1}, 1, 1, .passed_over = 5000};
    assert_false(td_contest_takes(&contest));
    contest.passed_over = 10000;
    assert_true(td_contest_takes(&contest));
}

static int width_on_eight(int teams, uint64_t trip_count, uint32_t limit, td_forking_t forking)
{
    td_launch_t launch = {.teams = teams, .trip_count = trip_count, .thread_limit = limit};
    return td_contest_width(&launch, forking, 0, 8);
}

TEST(a_kernel_holds_the_threads_that_it_can_use)
{
    assert_int_equal(width_on_eight(-1, 0, 0, TD_MAY_FORK), 1);
    assert_int_equal(width_on_eight(-1, 0, 0, TD_FORKS), 8);
    assert_int_equal(width_on_eight(-1, 0, 3, TD_FORKS), 3);
    assert_int_equal(width_on_eight(1, 0, 0, TD_MAY_FORK), 8);
    assert_int_equal(width_on_eight(0, 0, 0, TD_HAS_NOT_FORKED), 8);
    assert_int_equal(width_on_eight(0, 3, 0, TD_HAS_NOT_FORKED), 3);
    assert_int_equal(width_on_eight(0, 3, 0, TD_FORKS), 6);
    assert_int_equal(width_on_eight(2, 100, 2, TD_FORKS), 4);
    assert_int_equal(width_on_eight(INT32_MAX, UINT64_MAX, UINT32_MAX, TD_FORKS), 8);
}

RUN_TESTS(cmocka_unit_test(devices_of_known_speed_come_within_five_percent_of_the_ideal),
          cmocka_unit_test(overrating_a_device_costs_at_most_its_one_task),
          cmocka_unit_test(a_device_that_is_too_slow_for_the_queue_takes_nothing),
          cmocka_unit_test(of_any_devices_at_least_one_takes_the_task),
          cmocka_unit_test(a_slow_device_steps_in_when_the_fast_one_stalls),
          cmocka_unit_test(a_device_that_was_slow_once_gets_another_try),
          cmocka_unit_test(a_kernel_holds_the_threads_that_it_can_use))
