// RUN: %unit/devices
#include "balancer/policy.h"
#include "unit.h"

/* Times are in ticks, which stand for the intervals at which the CPU reconsiders. */
enum { KERNEL = 20, TICK = 1000, EXECUTORS = 3, MOST_ACCELERATORS = 4 };

typedef struct {
    int tasks, accelerators;
    double ratio; /* the CPU's time for a task over an accelerator's */
    double guess; /* what the ratio is taken to be */
} job_t;

typedef struct {
    int time, on_cpu;
} outcome_t;

typedef struct {
    int held, left;
} device_t;

/* An accelerator holds a task for each executor, and runs them one after another. */
static outcome_t simulate(job_t job, bool is_any)
{
    td_contest_t contest = {
        .advantage = job.guess, .accelerators = job.accelerators, .queued = job.tasks};
    device_t accelerators[MOST_ACCELERATORS] = {0};
    int on_cpu = (int)(job.ratio * KERNEL), cpu_left = 0;
    outcome_t outcome = {0};
    for (; contest.queued + contest.running + cpu_left > 0; outcome.time++) {
        for (int slot = 0; slot < EXECUTORS * job.accelerators && contest.queued > 0; slot++) {
            device_t *device = &accelerators[slot % job.accelerators];
            if (device->held <= slot / job.accelerators) {
                device->left = device->held++ == 0 ? KERNEL : device->left;
                contest.queued--;
                contest.running++;
            }
        }
        if (is_any && cpu_left == 0 && contest.queued > 0 && td_policy_cpu_helps(&contest)) {
            cpu_left = on_cpu;
            contest.queued--;
            outcome.on_cpu++;
        }
        contest.stalled += TICK;
        td_costs_t *costs = &contest.costs;
        for (device_t *device = accelerators; device < accelerators + job.accelerators; device++) {
            device->left -= device->held > 0;
            if (device->held > 0 && device->left == 0) {
                *device = (device_t){device->held - 1, KERNEL};
                contest.running--;
                contest.stalled = 0;
                costs->on_accelerator = td_policy_learn(costs->on_accelerator, KERNEL * TICK);
            }
        }
        if (cpu_left == 1) {
            costs->on_cpu = td_policy_learn(costs->on_cpu, on_cpu * TICK);
        }
        cpu_left -= cpu_left > 0;
    }
    return outcome;
}

static void assert_any_costs_at_most_two_percent(job_t job)
{
    int any = simulate(job, true).time, offload = simulate(job, false).time;
    if (100 * any > 102 * offload) {
        fail_msg("%d tasks, %d accelerators, ratio %g taken for %g: ANY %d, OFFLOAD %d", job.tasks,
                 job.accelerators, job.ratio, job.guess, any, offload);
    }
}

/* A guess that is too low is another matter: the CPU's first task may then outlast the rest. */
TEST(any_is_no_slower_than_offload_unless_the_cpu_is_overrated)
{
    for (int trial = 0; trial < 2000; trial++) {
        job_t job = {.tasks = 1 + (int)random_below(200),
                     .accelerators = 1 + (int)random_below(MOST_ACCELERATORS),
                     .ratio = 1 + (double)random_below(trial % 2 == 0 ? 10 : 300)};
        job.guess = job.ratio * (double)(1 + random_below(3));
        assert_any_costs_at_most_two_percent(job);
    }
}

TEST(a_low_guess_does_no_harm_if_the_job_outlasts_one_task_on_the_cpu)
{
    for (int ratio = 2; ratio < 100; ratio++) {
        assert_any_costs_at_most_two_percent((job_t){100, 1, ratio, 1});
    }
}

TEST(the_cpu_leaves_a_short_queue_to_a_fast_accelerator)
{
    assert_int_equal(simulate((job_t){100, 1, 200, 200}, true).on_cpu, 0);
}

TEST(the_cpu_takes_its_share_beside_a_slow_accelerator)
{
    const double ratios[] = {0.1, 0.5, 1, 3};
    for (size_t i = 0; i < sizeof ratios / sizeof *ratios; i++) {
        for (int overrated = 1; overrated <= 16; overrated *= 4) {
            job_t job = {400, 1, ratios[i], ratios[i] * overrated};
            double ideal = job.tasks * KERNEL / (1 + 1 / job.ratio);
            /* The tasks that the accelerator's executors hold at the end cannot be shared. */
            assert_true(simulate(job, true).time <= 1.02 * ideal + EXECUTORS * KERNEL);
        }
    }
}

TEST(the_cpu_steps_in_when_the_accelerators_stall)
{
    td_contest_t contest = {.costs = {.on_cpu = 100 * TICK, .on_accelerator = TICK},
                            .advantage = 100,
                            .accelerators = 1,
                            .queued = 1,
                            .running = 3};
    assert_false(td_policy_cpu_helps(&contest));
    contest.stalled = 100 * TICK;
    assert_true(td_policy_cpu_helps(&contest));
}

RUN_TESTS(cmocka_unit_test(any_is_no_slower_than_offload_unless_the_cpu_is_overrated),
          cmocka_unit_test(a_low_guess_does_no_harm_if_the_job_outlasts_one_task_on_the_cpu),
          cmocka_unit_test(the_cpu_leaves_a_short_queue_to_a_fast_accelerator),
          cmocka_unit_test(the_cpu_takes_its_share_beside_a_slow_accelerator),
          cmocka_unit_test(the_cpu_steps_in_when_the_accelerators_stall))
