// RUN: %unit/sorter
#include "base/sorter.h"
#include "unit.h"

TEST(gives_every_record_once_and_in_order)
{
    for (int trial = 0; trial < 60; trial++) {
        enum { MOST = 3000 };
        td_sorter_t sorter = {.run_length = 1 + random_below(trial % 2 == 0 ? 20 : 1000)};
        size_t count = trial < 3 ? trial * sorter.run_length : random_below(MOST);
        for (size_t i = 0; i < count; i++) {
            td_sorter_add(&sorter, (td_record_t){.key = random_below(5),
                                                 .time = (double)random_below(100) - 50,
                                                 .index = (uint32_t)i});
        }
        bool is_seen[MOST] = {0};
        td_record_t last = {.time = -50}, record;
        for (size_t i = 0; i < count; i++, last = record) {
            assert_true(td_sorter_take(&sorter, &record));
            assert_true(record.key > last.key ||
                        (record.key == last.key && record.time >= last.time));
            assert_false(is_seen[record.index]);
            is_seen[record.index] = true;
        }
        assert_false(td_sorter_take(&sorter, &record));
    }
}

RUN_TESTS(cmocka_unit_test(gives_every_record_once_and_in_order))
