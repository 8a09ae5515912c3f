// RUN: %unit/metrics
#include "trace/metrics.h"
#include "unit.h"

#include <math.h>

#define assert_near(value, expected) assert_true(fabs((value) - (expected)) < 1e-7)

TEST(one_busy_resource_is_the_worst_case)
{
    td_metrics_t metrics = td_metrics_of((double[]){2, 0, 0, 0}, 4);
    assert_near(metrics.percent_imbalance, 300);
    assert_near(metrics.imbalance_percentage, 1);
    assert_near(metrics.imbalance_time, 1.5);
    assert_near(metrics.deviation, 1);
    assert_near(metrics.skewness, 2 / sqrt(3));
    assert_near(metrics.kurtosis, -2.0 / 3);
    metrics = td_metrics_normalised(metrics, NULL, 4, 2);
    assert_near(metrics.percent_imbalance, 1);
    assert_near(metrics.imbalance_time, 1);
    assert_near(metrics.deviation, 1);
}

TEST(undefined_values_are_nan)
{
    td_metrics_t idle = td_metrics_of((double[]){0, 0}, 2);
    assert_true(isnan(idle.percent_imbalance) && isnan(idle.imbalance_percentage));
    assert_true(idle.imbalance_time == 0 && idle.deviation == 0 && isnan(idle.skewness));
    td_metrics_t alone = td_metrics_of((double[]){3}, 1);
    assert_true(alone.percent_imbalance == 0 && isnan(alone.imbalance_percentage));
    assert_true(isnan(alone.deviation) && isnan(alone.kurtosis));
    assert_true(isnan(td_metrics_of(NULL, 0).imbalance_time));
}

TEST(rounding_does_not_hide_equal_loads)
{
    td_metrics_t metrics = td_metrics_of((double[]){0.1 + 0.2, 0.3, 0.3}, 3);
    assert_true(isnan(metrics.skewness) && isnan(metrics.kurtosis));
    assert_true(metrics.percent_imbalance == 0 && metrics.deviation == 0);
    assert_true(isnan(td_metrics_weighted((double[]){1e-13, 0}, NULL, 2, 1e-12).percent_imbalance));
}

TEST(a_fast_resource_counts_as_several_slow_ones)
{
    td_metrics_t a = td_metrics_weighted((double[]){1, 5, 2}, (double[]){6, 2, 2}, 3, 0);
    td_metrics_t b = td_metrics_of((double[]){1, 1, 1, 5, 2}, 5);
    assert_near(a.percent_imbalance, b.percent_imbalance);
    assert_near(a.imbalance_percentage, b.imbalance_percentage);
    assert_near(a.imbalance_time, b.imbalance_time);
    assert_near(a.skewness, b.skewness);
    assert_near(a.kurtosis, b.kurtosis);
}

TEST(values_keep_their_bounds_at_any_scale)
{
    for (int trial = 0; trial < 2000; trial++) {
        double loads[40], scaled[40], scale = pow(10, (double)random_below(200) - 100);
        size_t count = 2 + random_below(39);
        for (size_t i = 0; i < count; i++) {
            loads[i] = i == 0 ? 1 : (double)random_below(1000) / 1000;
            scaled[count - 1 - i] = loads[i] * scale;
        }
        td_metrics_t a = td_metrics_normalised(td_metrics_of(loads, count), NULL, count, 1);
        td_metrics_t b = td_metrics_normalised(td_metrics_of(scaled, count), NULL, count, scale);
        assert_true(a.percent_imbalance > 0 && a.percent_imbalance <= 1 + 1e-9);
        assert_true(a.kurtosis + 1e-9 >= a.skewness * a.skewness - 2);
        assert_near(a.imbalance_percentage, b.imbalance_time);
        assert_near(a.deviation, b.deviation);
        assert_near(a.skewness, b.skewness);
        assert_near(a.kurtosis, b.kurtosis);
    }
}

RUN_TESTS(cmocka_unit_test(one_busy_resource_is_the_worst_case),
          cmocka_unit_test(undefined_values_are_nan),
          cmocka_unit_test(rounding_does_not_hide_equal_loads),
          cmocka_unit_test(a_fast_resource_counts_as_several_slow_ones),
          cmocka_unit_test(values_keep_their_bounds_at_any_scale))
