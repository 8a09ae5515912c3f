// RUN: %unit/restraint
#include "balancer/restraint.h"
#include "unit.h"

/* A program whose steps have 100 ms of tasks, of which 30 would be sent. In milliseconds. */
typedef struct {
    int sending, holding; /* a step's time */
    int waiting;
    int noise; /* at most, on top of a step's time */
} program_t;

#define BACKLOG (60 * TD_MILLISECOND)

static td_restraint_t restraint;

/* Returns the steps' time over that of the better choice. */
static double run(program_t program, int steps)
{
    double total = 0;
    for (int step = 0; step < steps; step++) {
        bool holds = td_restraint_hold(&restraint).backlog >= BACKLOG;
        int time = holds ? program.holding : program.sending;
        total += time;
        td_restraint_learn(
            &restraint, (td_step_record_t){
                            .time = (time + (int)random_below(program.noise + 1)) * TD_MILLISECOND,
                            .work = 100 * TD_MILLISECOND,
                            .sent = holds ? 0 : 30 * TD_MILLISECOND,
                            .backlog = holds ? 0 : BACKLOG,
                            .sending = holds ? 0 : 2 * TD_MILLISECOND,
                            .waiting = holds ? 0 : program.waiting * TD_MILLISECOND,
                        });
    }
    return total / steps / (program.sending < program.holding ? program.sending : program.holding);
}

static double run_anew(program_t program, int steps)
{
    restraint = (td_restraint_t){0};
    return run(program, steps);
}

TEST(sending_that_gains_goes_on)
{
    assert_true(run_anew((program_t){72, 100, 2, 5}, 50) == 1);
    assert_true(run_anew((program_t){72, 100, 2, 5}, 10000) < 1.01);
}

TEST(sending_that_loses_soon_stops)
{
    assert_true(run_anew((program_t){116, 100, 46, 5}, 20) < 1.02);
    assert_true(run_anew((program_t){170, 100, 100, 5}, 100) < 1.02);
    assert_true(run_anew((program_t){116, 100, 46, 10}, 10000) < 1.005);
}

TEST(a_wait_that_sending_does_not_cause_costs_one_step)
{
    assert_true(run_anew((program_t){170, 200, 100, 5}, 20) <= (19 * 170 + 200) / (20 * 170.0));
}

TEST(a_loss_that_no_wait_shows_is_found_by_a_check)
{
    assert_true(run_anew((program_t){116, 100, 2, 5}, 10000) < 1.02);
}

TEST(sending_resumes_when_it_would_gain_again)
{
    run_anew((program_t){116, 100, 46, 5}, 1000);
    assert_true(run((program_t){110, 150, 2, 5}, 100) < 1.02);
    run_anew((program_t){116, 100, 46, 5}, 1000);
    run((program_t){72, 100, 2, 5}, 512);
    assert_true(run((program_t){72, 100, 2, 5}, 1000) < 1.01);
}

TEST(a_step_that_outlasts_its_work_may_offer)
{
    run_anew((program_t){116, 100, 46, 0}, 5);
    assert_int_equal(td_restraint_hold(&restraint).time, 200 * TD_MILLISECOND);
}

TEST(a_small_loss_does_not_hold_back_a_large_imbalance)
{
    const td_time_t ms = TD_MILLISECOND;
    restraint = (td_restraint_t){0};
    td_restraint_learn(
        &restraint,
        (td_step_record_t){
            .time = 105 * ms, .work = 100 * ms, .sent = ms, .backlog = 6 * ms, .waiting = 5 * ms});
    assert_in_range(td_restraint_hold(&restraint).backlog, 6 * ms, 12 * ms);
    assert_true(run((program_t){72, 100, 2, 5}, 50) == 1);
    assert_int_equal(td_restraint_hold(&restraint).time, 0);
}

RUN_TESTS(cmocka_unit_test(sending_that_gains_goes_on),
          cmocka_unit_test(sending_that_loses_soon_stops),
          cmocka_unit_test(a_wait_that_sending_does_not_cause_costs_one_step),
          cmocka_unit_test(a_loss_that_no_wait_shows_is_found_by_a_check),
          cmocka_unit_test(sending_resumes_when_it_would_gain_again),
          cmocka_unit_test(a_step_that_outlasts_its_work_may_offer),
          cmocka_unit_test(a_small_loss_does_not_hold_back_a_large_imbalance))
