// RUN: %unit/gauge
#include "balancer/gauge.h"
#include "unit.h"

#include <math.h>

typedef struct {
    td_time_t round_trip, now;
    double byte_time, burst;
    int stalled_echo, echoes; /* the former counts from 1 */
    size_t largest;
} link_t;

static void run_echoes(td_gauge_t *gauge, link_t *link)
{
    while (td_gauge_starts_echo(gauge, link->now)) {
        assert_false(td_gauge_starts_echo(gauge, link->now));
        assert_true(gauge->size <= TD_LARGEST_ECHO && ++link->echoes < 100);
        link->largest = gauge->size > link->largest ? gauge->size : link->largest;
        link->now += link->round_trip + (td_time_t)random_below(2 * TD_MILLISECOND) +
                     (td_time_t)(2 * fmax(0, (double)gauge->size - link->burst) * link->byte_time) +
                     (link->echoes == link->stalled_echo ? 50 * TD_MILLISECOND : 0);
        td_gauge_end_echo(gauge, link->now);
    }
}

static td_gauge_t gauge_for(link_t *link, size_t bytes)
{
    td_gauge_t gauge = {0};
    assert_false(td_gauge_allows(&gauge, bytes));
    run_echoes(&gauge, link);
    assert_true(td_gauge_allows(&gauge, bytes));
    return gauge;
}

TEST(small_tasks_need_one_empty_echo)
{
    link_t link = {.byte_time = 0.1};
    gauge_for(&link, 4096);
    assert_true(link.echoes == 1 && link.largest == 0);
}

TEST(one_stall_does_not_make_a_fast_link_slow)
{
    for (int echo = 0; echo < 12; echo++) {
        link_t link = {.byte_time = 0.1, .stalled_echo = echo};
        td_gauge_t gauge = gauge_for(&link, (size_t)1 << 40);
        assert_false(td_link_is_slow(gauge.speed));
        link.now += 1000 * TD_SECOND;
        assert_false(td_gauge_starts_echo(&gauge, link.now));
    }
}

TEST(a_slow_rate_is_found_behind_a_burst)
{
    for (int trial = 0; trial < 1000; trial++) {
        link_t link = {.byte_time = 10 + (double)random_below(1000),
                       .burst = (double)random_below(256 << 10)};
        double found = gauge_for(&link, 8 << 20).speed.byte_time;
        assert_true(found > 0.9 * link.byte_time && found < 1.7 * link.byte_time);
    }
}

TEST(a_long_way_shows_as_latency)
{
    link_t link = {.round_trip = 40 * TD_MILLISECOND, .byte_time = 0.1};
    td_link_speed_t speed = gauge_for(&link, 1 << 20).speed;
    assert_true(speed.latency >= 2 * link.round_trip && speed.byte_time == 0);
}

TEST(a_link_that_recovers_is_trusted_again)
{
    link_t link = {.round_trip = 20 * TD_MILLISECOND, .byte_time = 100};
    td_gauge_t gauge = gauge_for(&link, 1 << 20);
    assert_true(gauge.speed.latency > 0 && gauge.speed.byte_time > 0);
    link = (link_t){.now = link.now + 100 * TD_SECOND, .byte_time = 0.1};
    run_echoes(&gauge, &link);
    assert_true(!td_link_is_slow(gauge.speed) && td_gauge_is_settled(&gauge));
}

RUN_TESTS(cmocka_unit_test(small_tasks_need_one_empty_echo),
          cmocka_unit_test(one_stall_does_not_make_a_fast_link_slow),
          cmocka_unit_test(a_slow_rate_is_found_behind_a_burst),
          cmocka_unit_test(a_long_way_shows_as_latency),
          cmocka_unit_test(a_link_that_recovers_is_trusted_again))
