// RUN: %unit/ledger
#include "scheduler/ledger.h"
#include "unit.h"

static void expect_load(double before, double after)
{
    assert_float_equal(td_ledger_load().before, before, 1e-6);
    assert_float_equal(td_ledger_load().after, after, 1e-6);
}

TEST(remote_and_sent_tasks_make_the_difference)
{
    expect_load(0, 0);

    /* Two devices at once count once. */
    td_ledger_start(10 * TD_SECOND);
    td_ledger_add_run(&(td_task_t){.is_deferred = true}, TD_SECOND, 11 * TD_SECOND);
    td_ledger_add_run(&(td_task_t){.is_deferred = true}, TD_SECOND, 11 * TD_SECOND);
    td_ledger_stop(11 * TD_SECOND);
    expect_load(1, 1);

    td_ledger_start(20 * TD_SECOND);
    td_ledger_add_run(&(td_task_t){.is_remote = true}, 6 * TD_SECOND, 23 * TD_SECOND);
    td_ledger_stop(23 * TD_SECOND);
    expect_load(1, 4);

    td_ledger_add_sent(5.0 * TD_SECOND);
    expect_load(6, 4);
}

/* Returns the end of the last. In milliseconds. */
static td_time_t run_blocking_regions(td_time_t now, int length, int gap)
{
    for (int i = 0; i < 200; i++) {
        td_task_t task = {.started = now + gap * TD_MILLISECOND};
        now = task.started + length * TD_MILLISECOND;
        td_ledger_add_run(&task, length * TD_MILLISECOND, now);
    }
    return now;
}

TEST(a_rank_is_occupied_between_blocking_regions_unless_it_often_waits)
{
    td_time_t now = run_blocking_regions(30 * TD_SECOND, 9, 1);
    assert_in_range(td_ledger_occupied_until(now), now + 1, now + 5 * TD_MILLISECOND);
    now = run_blocking_regions(now, 5, 5);
    assert_true(td_ledger_occupied_until(now) < now);
    now = run_blocking_regions(now, 9, 1);
    assert_true(td_ledger_occupied_until(now) > now);
}

RUN_TESTS(cmocka_unit_test(remote_and_sent_tasks_make_the_difference),
          cmocka_unit_test(a_rank_is_occupied_between_blocking_regions_unless_it_often_waits))
