// RUN: %unit/readback
#include "data/readback.h"
#include "unit.h"

#include <stdlib.h>

enum { SIZE = 1 << 20, ROW = 4096, MOST = 50 };

static td_readback_t readback;
static td_spans_t spans;

static void start(void)
{
    td_readback_clear(&readback);
    readback = (td_readback_t){0};
}

static void host_reads(uintptr_t begin, size_t size, uint64_t writes)
{
    td_readback_note(&readback, (td_interval_t){begin, begin + size}, writes, MOST);
}

static size_t predicted(uint64_t writes)
{
    spans.count = 0;
    return td_readback_predict(&readback, writes, SIZE, (td_interval_t){0, SIZE}, &spans);
}

TEST(rows_return_after_one_read_joined_and_in_order)
{
    start();
    assert_int_equal(predicted(1), 0);
    host_reads(SIZE - ROW, ROW, 1);
    host_reads(ROW, ROW, 1);
    host_reads(0, ROW + 8, 1);
    assert_int_equal(predicted(2), 3 * ROW);
    assert_int_equal(spans.count, 2);
    assert_true(spans.items[0].begin == 0 && spans.items[0].end == 2 * (size_t)ROW);
}

TEST(rows_that_are_no_longer_read_stay)
{
    start();
    host_reads(0, ROW, 1);
    assert_int_equal(predicted(10), 0);
}

TEST(a_checkpoint_returns_only_when_it_is_due)
{
    start();
    host_reads(0, SIZE, 10);
    assert_int_equal(predicted(20), 0);
    host_reads(0, SIZE, 20);
    for (uint64_t writes = 21; writes < 40; writes++) {
        assert_int_equal(predicted(writes), writes == 30 ? SIZE : 0);
    }
}

TEST(scattered_reads_take_bounded_memory)
{
    start();
    for (int i = 0; i < 100000; i++) {
        host_reads(16 * random_below(SIZE / 16), 8, 1);
        assert_in_range(readback.latest.count, 0, 2 * MOST);
    }
    assert_int_equal(predicted(2), 0);
    host_reads(0, ROW, 2);
    assert_int_equal(predicted(3), ROW);
}

RUN_TESTS(cmocka_unit_test(rows_return_after_one_read_joined_and_in_order),
          cmocka_unit_test(rows_that_are_no_longer_read_stay),
          cmocka_unit_test(a_checkpoint_returns_only_when_it_is_due),
          cmocka_unit_test(scattered_reads_take_bounded_memory))
