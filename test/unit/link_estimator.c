// RUN: %unit/link_estimator
#include "balancer/link_estimator.h"
#include "unit.h"

#include <math.h>

typedef struct {
    td_time_t round_trip, now;
    double byte_time, burst;
    int stalled_ping, pings; /* the former counts from 1 */
    size_t largest;
} link_t;

static void run_pings(td_link_estimator_t *estimator, link_t *link)
{
    while (td_link_estimator_starts_ping(estimator, link->now)) {
        assert_false(td_link_estimator_starts_ping(estimator, link->now));
        assert_true(estimator->size <= TD_LARGEST_PING && ++link->pings < 100);
        link->largest = estimator->size > link->largest ? estimator->size : link->largest;
        link->now +=
            link->round_trip + (td_time_t)random_below(2 * TD_MILLISECOND) +
            (td_time_t)(2 * fmax(0, (double)estimator->size - link->burst) * link->byte_time) +
            (link->pings == link->stalled_ping ? 50 * TD_MILLISECOND : 0);
        td_link_estimator_end_ping(estimator, link->now);
    }
}

static td_link_estimator_t gauge_for(link_t *link, size_t bytes)
{
    td_link_estimator_t estimator = {0};
    assert_false(td_link_estimator_allows(&estimator, bytes));
    run_pings(&estimator, link);
    assert_true(td_link_estimator_allows(&estimator, bytes));
    return estimator;
}

TEST(small_tasks_need_one_empty_ping)
{
    link_t link = {.byte_time = 0.1};
    gauge_for(&link, 4096);
    assert_true(link.pings == 1 && link.largest == 0);
}

TEST(one_stall_does_not_make_a_fast_link_slow)
{
    for (int ping = 0; ping < 12; ping++) {
        link_t link = {.byte_time = 0.1, .stalled_ping = ping};
        td_link_estimator_t estimator = gauge_for(&link, (size_t)1 << 40);
        assert_false(td_link_is_slow(estimator.speed));
        link.now += 1000 * TD_SECOND;
        assert_false(td_link_estimator_starts_ping(&estimator, link.now));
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
    td_link_estimator_t estimator = gauge_for(&link, 1 << 20);
    assert_true(estimator.speed.latency > 0 && estimator.speed.byte_time > 0);
    link = (link_t){.now = link.now + 100 * TD_SECOND, .byte_time = 0.1};
    run_pings(&estimator, &link);
    assert_true(!td_link_is_slow(estimator.speed) && td_link_estimator_is_settled(&estimator));
}

RUN_TESTS(cmocka_unit_test(small_tasks_need_one_empty_ping),
          cmocka_unit_test(one_stall_does_not_make_a_fast_link_slow),
          cmocka_unit_test(a_slow_rate_is_found_behind_a_burst),
          cmocka_unit_test(a_long_way_shows_as_latency),
          cmocka_unit_test(a_link_that_recovers_is_trusted_again))
