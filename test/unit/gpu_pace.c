// RUN: %unit/gpu_pace
#include "executor/gpu_pace.h"
#include "unit.h"

TEST(the_first_launch_does_not_count_and_the_pace_rises_slowly)
{
    double pace = td_gpu_pace_learn(0, TD_SECOND, 1000);
    assert_true(pace < 0);
    pace = td_gpu_pace_learn(pace, 4000, 1000);
    assert_true(pace == 4);
    assert_true(td_gpu_pace_learn(pace, TD_SECOND, 1000) == 5);
    assert_true(td_gpu_pace_learn(pace, 1000, 1000) == 1);
    assert_true(td_gpu_pace_learn(pace, 1000, 0) == pace);
}

/* 100 million iterations, which take the GPU so long. */
static size_t limit(double milliseconds, double cpu_factor)
{
    double pace = milliseconds / 100;
    return td_gpu_pace_limit((td_gpu_load_t){100000000, pace, cpu_factor * pace, 100}, 32);
}

TEST(each_shard_keeps_the_gpu_busy)
{
    assert_int_equal(limit(100, 0), 32);
    assert_int_equal(limit(20, 0), 8);
    assert_int_equal(limit(1, 0), 0);
    assert_int_equal(limit(0, 0), 0);
    assert_int_equal(td_gpu_pace_limit((td_gpu_load_t){1000000, 1e6, 0, 100}, 32), 4);
    assert_int_equal(td_gpu_pace_limit((td_gpu_load_t){100000, 1e6, 0, 100}, 32), 0);
}

TEST(a_slow_cpu_alone_is_no_reason_to_split)
{
    assert_int_equal(limit(100, 10), 32);
    assert_int_equal(limit(100, 50), 0);
    assert_int_equal(limit(20, 10), 0);
}

RUN_TESTS(cmocka_unit_test(the_first_launch_does_not_count_and_the_pace_rises_slowly),
          cmocka_unit_test(each_shard_keeps_the_gpu_busy),
          cmocka_unit_test(a_slow_cpu_alone_is_no_reason_to_split))
