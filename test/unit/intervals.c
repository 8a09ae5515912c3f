// RUN: %unit/intervals
#include "support/intervals.h"
#include "unit.h"

#include <stdlib.h>

enum { CELLS = 300 };

TEST(agrees_with_a_table_of_owners)
{
    td_intervals_t set = {0};
    td_interval_t *owners[CELLS + 1] = {0};
    for (int step = 0; step < 20000; step++) {
        uintptr_t begin = random_below(CELLS - 8), next = begin;
        while (next < CELLS && owners[next] == NULL) {
            next++;
        }
        assert_ptr_equal(td_intervals_from(&set, begin), owners[next]);

        td_interval_t *fresh = malloc(sizeof *fresh);
        *fresh = (td_interval_t){begin, begin + 1 + random_below(8)};
        td_interval_t *obstacle = td_intervals_add(&set, fresh);
        assert_int_equal(obstacle != NULL, next < fresh->end);
        td_interval_t *changed = obstacle != NULL ? obstacle : fresh;
        for (uintptr_t cell = changed->begin; cell < changed->end; cell++) {
            owners[cell] = obstacle != NULL ? NULL : fresh;
        }
        if (obstacle != NULL) {
            td_intervals_remove(&set, obstacle);
            free(obstacle);
            free(fresh);
        }
    }
    for (td_interval_t *left; (left = td_intervals_from(&set, 0)) != NULL; free(left)) {
        td_intervals_remove(&set, left);
    }
}

RUN_TESTS(cmocka_unit_test(agrees_with_a_table_of_owners))
