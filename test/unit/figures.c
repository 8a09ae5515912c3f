// RUN: %unit/figures
#include "trace/meter.h"
#include "unit.h"

#include <math.h>
#include <string.h>

#define assert_near(value, expected) assert_true(fabs((value) - (expected)) < 1e-9)

static td_times_t rank_with(double useful, double load, double relief)
{
    return (td_times_t){{[TD_ELAPSED] = 10,
                         [TD_USEFUL] = useful,
                         [TD_LOAD_BEFORE] = load + relief,
                         [TD_LOAD_AFTER] = load,
                         [TD_RELIEF] = relief,
                         [TD_CPU_THREADS] = 1,
                         [TD_CPU_KERNELS] = load}};
}

TEST(a_rank_that_waits_is_useful_while_it_works_for_others)
{
    td_meter_t meter = {.own = 2, .remote = 6, .sent = 5, .lent = 2, .borrowed = 1, .own_help = 1};
    td_meter_task(&meter, -1, 0);
    td_meter_task(&meter, 1, 1);
    td_meter_task(&meter, 1, 1);
    td_meter_task(&meter, -1, 2);
    td_meter_task(&meter, -1, 2);
    td_meter_wait(&meter, 1, 3);
    td_meter_task(&meter, 1, 4);
    td_meter_task(&meter, -1, 7);
    td_times_t times = td_meter_read(&meter, 2, 10);
    assert_near(times.of[TD_USEFUL], 3 + 3 + 1);
    assert_near(times.of[TD_LOAD_BEFORE], 1 + 5 + 0.5);
    assert_near(times.of[TD_LOAD_AFTER], 4 + 1);
}

TEST(cores_that_are_borrowed_for_another_rank_are_not_its_load)
{
    td_meter_t meter = {
        .remote = 3, .borrowed = 8, .own_help = 1, .remote_help = td_meter_help(3, 100, 50)};
    td_meter_task(&meter, 1, 0);
    td_meter_task(&meter, -1, 3);
    assert_near(td_meter_read(&meter, 2, 10).of[TD_LOAD_BEFORE], 1);
}

TEST(the_mean_is_over_threads)
{
    td_times_t ranks[] = {rank_with(8, 6, 0), rank_with(4, 2, 0)};
    ranks[1].of[TD_CPU_THREADS] = 3;
    td_figures_t figures = td_figures_of(ranks, 2);
    assert_near(figures.of[TD_PARALLEL_EFFICIENCY], 0.5);
    assert_near(figures.of[TD_LOAD_BALANCE], 5.0 / 8);
    assert_near(figures.of[TD_COMMUNICATION_EFFICIENCY], 0.8);
    assert_near(figures.of[TD_DEVICE_LOAD_BALANCE], 0.5);
    assert_near(figures.of[TD_IMBALANCE_AFTER], 2.0 / 3);
}

TEST(a_copy_counts_only_where_no_kernel_hides_it)
{
    td_accelerator_meter_t busy = {0}, idle = {0};
    td_meter_copy(&busy, 1, 0);
    td_meter_kernel(&busy, 1, 2);
    td_meter_copy(&busy, -1, 3);
    td_meter_kernel(&busy, -1, 8);
    td_times_t rank = rank_with(10, 8, 0);
    td_meter_add_accelerator(&rank, &busy, 10);
    td_meter_add_accelerator(&rank, &idle, 10);
    td_figures_t figures = td_figures_of(&rank, 1);
    assert_near(figures.of[TD_DEVICE_PARALLEL_EFFICIENCY], 0.3);
    assert_near(figures.of[TD_DEVICE_LOAD_BALANCE], 0.5);
    assert_near(figures.of[TD_DEVICE_COMMUNICATION_EFFICIENCY], 0.75);
    assert_near(figures.of[TD_DEVICE_ORCHESTRATION_EFFICIENCY], 0.8);
}

static td_outcome_t outcome_of(td_times_t first, td_times_t second)
{
    return td_figures_of((td_times_t[]){first, second}, 2).outcome;
}

TEST(only_uneven_ranks_need_a_reason)
{
    assert_int_equal(outcome_of(rank_with(10, 9, 0), rank_with(9.9, 8.9, 0)), TD_NEEDS_NO_REASON);
    assert_int_equal(outcome_of(rank_with(10, 9, 0), rank_with(9, 8, 0)), TD_NOTHING_MOVED);
    assert_int_equal(outcome_of(rank_with(10, 9, 1), rank_with(9, 8, 0)), TD_NEEDS_NO_REASON);
    assert_int_equal(outcome_of(rank_with(10, 9, 1), rank_with(3, 2, 0)), TD_LITTLE_MOVED);
    td_times_t helper = rank_with(10, 9, 0);
    helper.of[TD_LOAD_BEFORE] = 1;
    assert_int_equal(outcome_of(helper, rank_with(3, 2, 8)), TD_MUCH_MOVED);
    assert_int_equal(outcome_of(rank_with(5, 5, 0), rank_with(5, 5, 0)), TD_NOTHING_MOVED);
    assert_int_equal(outcome_of(rank_with(10, 1, 0), rank_with(2, 1, 0)), TD_UNEVEN_HOST_CODE);
    assert_int_equal(outcome_of(rank_with(5, 5, 0), rank_with(10, 0, 0)), TD_UNEVEN_HOST_CODE);
    assert_int_equal(outcome_of(rank_with(5, 1, 0), rank_with(5, 1, 0)), TD_WAITS_AROUND_HOST_CODE);
}

TEST(efficiencies_multiply_and_uneven_ranks_are_always_explained)
{
    for (int trial = 0; trial < 2000; trial++) {
        td_times_t ranks[9];
        size_t count = 2 + random_below(8);
        for (size_t i = 0; i < count; i++) {
            double useful = 1 + (double)random_below(1000) / 100;
            ranks[i] = rank_with(useful, useful * (double)(1 + random_below(10)) / 10, 0);
            ranks[i].of[TD_CPU_THREADS] = 1 + (double)random_below(4);
        }
        td_figures_t figures = td_figures_of(ranks, count);
        const double *of = figures.of;
        for (size_t kind = 0; kind < TD_FIGURE_KINDS; kind++) {
            assert_true(of[kind] >= 0 && of[kind] <= 1);
        }
        assert_near(of[TD_PARALLEL_EFFICIENCY],
                    of[TD_LOAD_BALANCE] * of[TD_COMMUNICATION_EFFICIENCY]);
        assert_near(of[TD_DEVICE_PARALLEL_EFFICIENCY], of[TD_DEVICE_LOAD_BALANCE] *
                                                           of[TD_DEVICE_COMMUNICATION_EFFICIENCY] *
                                                           of[TD_DEVICE_ORCHESTRATION_EFFICIENCY]);
        assert_true(of[TD_IMBALANCE_AFTER] < 0.05 || figures.outcome != TD_NEEDS_NO_REASON);
        assert_true(of[TD_PARALLEL_EFFICIENCY] >= 0.8 || figures.outcome != TD_NEEDS_NO_REASON);
    }
}

TEST(a_kernel_is_named_with_its_file)
{
    assert_string_equal(td_names_title("a::b:42#1", "/x:y/wave.c:42").text, "a::b (wave.c:42#1)");
    assert_string_equal(td_names_title("a:42~2", "wave.c:42").text, "a (wave.c:42~2)");
    assert_string_equal(td_names_title("b<c, d> a<e, f>:42", "w.c:42").text, "a<e, f> (w.c:42)");
    assert_string_equal(td_names_title("a::operator< <e>:4", "w:4").text, "a::operator< <e> (w:4)");
    assert_string_equal(td_names_title("a:42~2", "").text, "a:42~2");
    char longest[sizeof(td_name_t)] = "";
    memset(longest, 'x', sizeof longest - 4);
    memcpy(longest + sizeof longest - 4, ":42", 4);
    assert_non_null(strstr(td_names_title(longest, longest).text, "x:42)"));
}

RUN_TESTS(cmocka_unit_test(a_rank_that_waits_is_useful_while_it_works_for_others),
          cmocka_unit_test(cores_that_are_borrowed_for_another_rank_are_not_its_load),
          cmocka_unit_test(the_mean_is_over_threads),
          cmocka_unit_test(a_copy_counts_only_where_no_kernel_hides_it),
          cmocka_unit_test(only_uneven_ranks_need_a_reason),
          cmocka_unit_test(efficiencies_multiply_and_uneven_ranks_are_always_explained),
          cmocka_unit_test(a_kernel_is_named_with_its_file))
