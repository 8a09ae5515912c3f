// RUN: %unit/ledger
#include "scheduler/ledger.h"
#include "unit.h"

/* Returns the end of the last. In milliseconds. */
static td_time_t run_blocking_regions(td_time_t now, int length, int gap)
{
    for (int i = 0; i < 200; i++) {
        td_task_t task = {.started = now + gap * TD_MILLISECOND};
        now = task.started + length * TD_MILLISECOND;
        td_ledger_add_run(&task, now);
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

RUN_TESTS(cmocka_unit_test(a_rank_is_occupied_between_blocking_regions_unless_it_often_waits))
