// RUN: %unit/trace_clock
#include "trace/clock.h"
#include "unit.h"

#include <stdlib.h>

#define START (500 * TD_SECOND)
#define LATENCY (2 * TD_MICROSECOND)

typedef struct {
    td_time_t offset;
    double drift;
} skew_t;

static td_time_t on_rank_0(skew_t skew, td_time_t own_time)
{
    return own_time + skew.offset + (td_time_t)(skew.drift * (double)(own_time - START));
}

static td_probe_t probe_at(skew_t skew, td_time_t now, td_time_t most_there, td_time_t most_back)
{
    td_probe_t probe = TD_NO_ROUND_TRIPS;
    for (int round = 0; round < 12; round++) {
        td_time_t arrival = now + LATENCY + (td_time_t)random_below(most_there);
        td_time_t answered = arrival + LATENCY + (td_time_t)random_below(most_back);
        td_probe_add(&probe, now, on_rank_0(skew, arrival), answered);
        now = answered;
    }
    return probe;
}

static void learn_quickly(td_clock_t *clock, skew_t skew, td_time_t now)
{
    td_clock_learn(clock, probe_at(skew, now, 90 * TD_MICROSECOND, 90 * TD_MICROSECOND));
}

static td_time_t miss(const td_clock_t *clock, skew_t skew, td_time_t own_time)
{
    return llabs(td_clock_job_time(clock, own_time) + clock->epoch - on_rank_0(skew, own_time));
}

TEST(a_shared_clock_stays_exact)
{
    td_clock_t clock = {.epoch = START};
    for (int probe = 0; probe < 100; probe++) {
        td_clock_learn(&clock, probe_at((skew_t){0, 0}, START + probe * TD_SECOND,
                                        5 * TD_MILLISECOND, 1 + probe * TD_MICROSECOND));
    }
    assert_int_equal(td_clock_job_time(&clock, START + 3600 * TD_SECOND), 3600 * TD_SECOND);
}

TEST(the_error_is_a_bound)
{
    for (int trial = 0; trial < 1000; trial++) {
        skew_t skew = {(td_time_t)random_below(400) * TD_MICROSECOND * (trial % 2 ? -1 : 1000), 0};
        td_clock_t clock = {0};
        for (int probe = 0; probe < 5; probe++) {
            td_clock_learn(&clock, probe_at(skew, START + probe * TD_SECOND,
                                            1 + (td_time_t)random_below(TD_MILLISECOND),
                                            1 + (td_time_t)random_below(TD_MILLISECOND)));
            assert_true(miss(&clock, skew, clock.at) <= clock.error + 1);
        }
    }
}

/* Uncorrected, 100 ppm would add up to 1.6 ms between two probes. */
TEST(drift_is_followed_between_probes)
{
    for (int ppm = -100; ppm <= 100; ppm += 25) {
        skew_t skew = {ppm * TD_SECOND, ppm * 1e-6};
        td_clock_t clock = {.epoch = START};
        td_time_t now = START;
        for (td_time_t interval = TD_SECOND / 4; now < START + 3600 * TD_SECOND;) {
            learn_quickly(&clock, skew, now);
            now += interval;
            interval *= interval < 16 * TD_SECOND ? 2 : 1;
            assert_true(miss(&clock, skew, now) < 200 * TD_MICROSECOND);
        }
    }
}

TEST(a_slow_probe_does_not_spoil_a_quick_one)
{
    skew_t skew = {7 * TD_SECOND, 0};
    td_clock_t clock = {0};
    learn_quickly(&clock, skew, START);
    td_clock_learn(&clock, probe_at(skew, START + TD_SECOND, 100 * TD_MILLISECOND, 1));
    assert_true(miss(&clock, skew, START + 2 * TD_SECOND) < 50 * TD_MICROSECOND);
}

TEST(a_jump_is_not_taken_for_drift)
{
    skew_t later = {60 * TD_SECOND, 0};
    td_clock_t clock = {0};
    learn_quickly(&clock, (skew_t){TD_SECOND, 0}, START);
    learn_quickly(&clock, later, START + TD_SECOND);
    assert_true(miss(&clock, later, START + 10 * TD_SECOND) < 50 * TD_MICROSECOND);
}

RUN_TESTS(cmocka_unit_test(a_shared_clock_stays_exact), cmocka_unit_test(the_error_is_a_bound),
          cmocka_unit_test(drift_is_followed_between_probes),
          cmocka_unit_test(a_slow_probe_does_not_spoil_a_quick_one),
          cmocka_unit_test(a_jump_is_not_taken_for_drift))
