// RUN: %unit/credit
#include "balancer/credit.h"
#include "unit.h"

/* Steps of 10 ms, each of which gains so much if it is allowed to try. Returns their time over that
 * of never trying. */
static double run(td_credit_t *credit, td_time_t *now_p, td_time_t gain, int steps)
{
    td_time_t began = *now_p;
    for (int step = 0; step < steps; step++) {
        td_credit_book(credit, 0, *now_p);
        td_time_t gained = td_credit_allows(credit, false) ? gain : 0;
        *now_p += 10 * TD_MILLISECOND - gained;
        td_credit_book(credit, gained, *now_p);
    }
    return (double)(*now_p - began) / (double)(10 * TD_MILLISECOND * steps);
}

TEST(losses_cost_a_hundredth_and_gains_go_on)
{
    for (td_time_t loss = TD_MILLISECOND / 2; loss < 100 * TD_MILLISECOND; loss *= 3) {
        td_credit_t credit = {0};
        td_time_t now = TD_SECOND;
        assert_true(run(&credit, &now, -loss, 10000) < 1.012);
        assert_true(run(&credit, &now, 4 * TD_MILLISECOND, 10000) < 0.63);
        assert_true(run(&credit, &now, -loss, 10000) < 1.012);
    }
}

RUN_TESTS(cmocka_unit_test(losses_cost_a_hundredth_and_gains_go_on))
