// RUN: %unit/ledger
#include "scheduler/ledger.h"
#include "unit.h"

static void expect_load(double before, double after)
{
    assert_float_equal(td_ledger_load().before, before, 1e-6);
    assert_float_equal(td_ledger_load().after, after, 1e-6);
}

TEST(remotes_and_lent_tasks_make_the_difference)
{
    expect_load(0, 0);

    /* Two devices at once count once. */
    td_ledger_start(10 * TD_SECOND);
    td_ledger_add_run(TD_SECOND, false);
    td_ledger_add_run(TD_SECOND, false);
    td_ledger_stop(11 * TD_SECOND);
    expect_load(1, 1);

    td_ledger_start(20 * TD_SECOND);
    td_ledger_add_run(6 * TD_SECOND, true);
    td_ledger_stop(23 * TD_SECOND);
    expect_load(1, 4);

    td_ledger_add_sent(5.0 * TD_SECOND);
    expect_load(6, 4);
}

RUN_TESTS(cmocka_unit_test(remotes_and_lent_tasks_make_the_difference))
