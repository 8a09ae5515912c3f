// RUN: %unit/model
#include "scheduler/model.h"
#include "scheduler/costs.h"
#include "unit.h"

#include <math.h>
#include <stdlib.h>

enum { INDEX = TD_FIRST_SCALAR, STEP, ARGUMENT, TRIALS = 50, PATCHES = 200 };

#define MS 1e6

typedef struct {
    td_features_t features;
    double time;
} sample_t;

// Every workload also has a task index and a step number.
typedef sample_t workload_t(size_t serial);

static sample_t sample(size_t serial, int feature, double value, double time)
{
    sample_t made = {.time = time};
    size_t step = serial / PATCHES;
    made.features.values[INDEX] = (double)serial;
    made.features.values[STEP] = (double)step;
    made.features.values[feature] = value;
    return made;
}

static sample_t constant(size_t serial)
{
    return sample(serial, ARGUMENT, (double)random_below(1000), MS);
}

static sample_t cubic(size_t serial)
{
    double size = 100 + (double)random_below(900);
    return sample(serial, ARGUMENT, size, size * size * size);
}

static sample_t line(size_t serial)
{
    double trips = (double)random_below(10000);
    return sample(serial, TD_TRIP_COUNT, trips, MS + 1000 * trips);
}

static sample_t inverse(size_t serial)
{
    double step_size = 1 / (10 + (double)random_below(1000));
    return sample(serial, ARGUMENT, step_size, MS / step_size);
}

static sample_t modes(size_t serial)
{
    static const double times[] = {3 * MS, 20 * MS, MS, 8 * MS};
    size_t mode = random_below(4);
    return sample(serial, ARGUMENT, (double)mode, times[mode]);
}

static sample_t patches(size_t serial)
{
    size_t patch = serial % PATCHES;
    sample_t made = sample(serial, ARGUMENT, 0, MS * (double)(1 + patch * patch % 17));
    made.features.data_key = 4096 * (patch + 1);
    return made;
}

static workload_t *const workloads[] = {constant, cubic, line, inverse, modes, patches};
enum { WORKLOADS = sizeof workloads / sizeof *workloads };

static void feed(td_model_t *model, sample_t task, double factor)
{
    td_time_t time = (td_time_t)(task.time * factor * (0.97 + 0.0006 * (double)random_below(101)));
    if (!td_model_learn_blindly(model, time)) {
        td_model_learn(model, &task.features, time);
    }
}

// The first sample is a cold start.
static td_model_t *train(workload_t *workload, size_t samples)
{
    td_model_t *model = td_model_create();
    for (size_t serial = 0; serial < samples; serial++) {
        feed(model, workload(serial), serial == 0 ? 30 : 1);
    }
    return model;
}

// The mean relative error for a long queue of tasks.
static double error_of(const td_model_t *model, workload_t *workload, size_t first, double factor)
{
    double sum = 0;
    for (size_t serial = first; serial < first + 1000; serial++) {
        sample_t task = workload(serial);
        sum += fabs((double)td_model_predict(model, &task.features) / (task.time * factor) - 1);
    }
    return sum / 1000;
}

static void expect_below(double error, double limit, size_t workload)
{
    if (!(error < limit)) {
        fail_msg("workload %zu: the error is %.3f", workload, error);
    }
}

TEST(learns_each_kind_of_dependence_soon)
{
    for (size_t trial = 0; trial < TRIALS * WORKLOADS; trial++) {
        workload_t *workload = workloads[trial % WORKLOADS];
        size_t samples = (workload == patches ? PATCHES : 0) + 30 + random_below(30);
        td_model_t *model = train(workload, samples);
        expect_below(error_of(model, workload, samples, 1), 0.1, trial % WORKLOADS);
        free(model);
    }
}

TEST(ignores_one_outlier_and_follows_a_change)
{
    for (size_t trial = 0; trial < TRIALS * WORKLOADS; trial++) {
        workload_t *workload = workloads[trial % WORKLOADS];
        size_t serial = 3 * PATCHES + random_below(PATCHES);
        td_model_t *model = train(workload, serial);
        feed(model, workload(serial++), 2 + (double)random_below(100));
        expect_below(error_of(model, workload, serial, 1), 0.05, trial % WORKLOADS);
        for (int i = 0; i < 20; i++) {
            feed(model, workload(serial++), 1);
        }
        // Each of the modes may have to show it by itself.
        double factor = random_below(2) ? 4 : 0.5;
        for (int i = 0; i < (workload == modes ? 40 : 3); i++) {
            feed(model, workload(serial++), factor);
        }
        expect_below(error_of(model, workload, serial, factor), 0.1, trial % WORKLOADS);
        free(model);
    }
}

TEST(the_error_shows_a_change_before_the_prediction_does)
{
    td_model_t *model = td_model_create();
    td_features_t features = {0};
    for (int i = 0; i < 20; i++) {
        td_model_learn(model, &features, MS);
    }
    assert_true(td_model_error(model) < 0.01);
    td_model_learn(model, &features, (td_time_t)(100 * MS));
    assert_int_equal(td_model_predict(model, &features), MS);
    assert_true(td_model_error(model) > 1.9);
    free(model);
}

TEST(an_index_misleads_at_no_time)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        td_model_t *model = train(constant, 2);
        for (size_t serial = 2; serial < 60; serial++) {
            expect_below(error_of(model, constant, 100000, 1), 0.05, 0);
            feed(model, constant(serial), serial > 3 && serial % 10 == (size_t)trial ? 10 : 1);
        }
        free(model);
    }
}

TEST(unpredictable_times_get_their_mean)
{
    td_model_t *model = td_model_create();
    double predicted = 0, taken = 0;
    for (size_t serial = 0; serial < 5000; serial++) {
        sample_t task = sample(serial, ARGUMENT, 0, MS * (double)(1 + random_below(10)));
        sample_t later = constant(serial + 1000);
        predicted += (double)td_model_predict(model, &later.features);
        taken += task.time;
        feed(model, task, 1);
    }
    expect_below(fabs(predicted / taken - 1), 0.1, 0);
    free(model);
}

TEST(extrapolation_is_bounded_and_unfamiliar)
{
    td_model_t *model = train(cubic, 100);
    const double sizes[] = {-1e18, -1, 0, 1e-20, 2000, 1e29};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        sample_t task = sample(50, ARGUMENT, sizes[i], 0);
        assert_in_range(td_model_predict(model, &task.features), MS / 20, 20000 * MS);
        assert_false(td_model_is_familiar(model, &task.features));
    }
    sample_t task = sample(150, ARGUMENT, 500, 0);
    assert_true(td_model_is_familiar(model, &task.features));
    task.features.values[STEP] = 1; // it has only ever been 0
    assert_false(td_model_is_familiar(model, &task.features));
    free(model);
}

TEST(brief_kernels_need_few_features_until_one_task_is_long)
{
    td_model_t *model = td_model_create();
    size_t examined = 0;
    for (size_t serial = 0; serial < 10000; serial++) {
        td_time_t time = 500 + (td_time_t)random_below(3000);
        if (!td_model_learn_blindly(model, time)) {
            sample_t task = sample(serial, ARGUMENT, 1, 0);
            td_model_learn(model, &task.features, time);
            examined++;
        }
        assert_in_range(td_model_predict_blindly(model), 500, 3500);
    }
    assert_in_range(examined, 1, 200);
    for (size_t serial = 0; serial < 8; serial++) {
        feed(model, sample(serial, ARGUMENT, serial % 2 ? 1 : 1000, serial % 2 ? 2000 : 2 * MS), 1);
    }
    sample_t small = sample(9, ARGUMENT, 1, 0), large = sample(9, ARGUMENT, 1000, 0);
    assert_in_range(td_model_predict(model, &small.features), 1000, 4000);
    assert_in_range(td_model_predict(model, &large.features), 1.8 * MS, 2.2 * MS);
    free(model);
}

TEST(any_samples_give_a_positive_prediction)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        td_model_t *model = td_model_create();
        for (int i = 0; i < 2000; i++) {
            td_features_t features = {.data_key = random_below(5)};
            for (int k = 0; k < TD_FEATURES; k++) {
                uint64_t bits = (uint64_t)random_below(k + 2) << random_below(1 + trial + k);
                features.values[k] = td_scalar_value(k % 2 ? bits : ~bits, 1U << k % 4);
            }
            assert_true(i == 0 || td_model_predict(model, &features) > 0);
            td_model_learn(model, &features, (td_time_t)random_below(3) << random_below(40));
        }
        free(model);
    }
}

TEST(scalars_of_unknown_type_keep_their_value)
{
    const uint64_t garbage = 0xdeadbeef00000000;
    assert_true(td_scalar_value(garbage | 1000000, 4) == 1000000);
    assert_true(td_scalar_value(garbage | (uint32_t)-5, 4) == -5);
    assert_true(td_scalar_value(garbage | 0x40200000, 4) == 2.5);
    assert_true(td_scalar_value(garbage | 0xabcd01, 1) == 1);
    assert_true(td_scalar_value(0x4004000000000000, 8) == 2.5);
    assert_true(td_scalar_value(5000000000, 8) == 5e9);
    assert_true(td_scalar_value((uint64_t)-5, 8) == -5);
}

TEST(a_task_is_known_by_its_arguments_and_device)
{
    static td_kernel_t kernel;
    td_value_t parameters[] = {{0, 0}, {TD_NO_BUFFER, 0}};
    td_binding_t data = {.count.parameters = 2, .parameters = parameters};
    td_task_t task = {.kernel = &kernel, .data = &data, .launch.narrowness = 1 << 2};
    assert_int_equal(td_costs_predict(&task, TD_CPU), 0);
    for (uint64_t size = 10; size < 30; size++) {
        parameters[1].offset = (uint64_t)random_below(1000) << 32 | size;
        td_costs_learn(&task, TD_CPU, (td_time_t)(size * size * 1000));
    }
    parameters[1].offset = 40;
    assert_in_range(td_costs_predict(&task, TD_CPU), 1.5 * MS, 1.7 * MS);
    assert_false(td_costs_are_familiar(&task, TD_CPU));
    assert_int_equal(td_costs_predict(&task, TD_FIRST_ACCELERATOR), 0);
}

RUN_TESTS(cmocka_unit_test(learns_each_kind_of_dependence_soon),
          cmocka_unit_test(ignores_one_outlier_and_follows_a_change),
          cmocka_unit_test(the_error_shows_a_change_before_the_prediction_does),
          cmocka_unit_test(an_index_misleads_at_no_time),
          cmocka_unit_test(unpredictable_times_get_their_mean),
          cmocka_unit_test(extrapolation_is_bounded_and_unfamiliar),
          cmocka_unit_test(brief_kernels_need_few_features_until_one_task_is_long),
          cmocka_unit_test(any_samples_give_a_positive_prediction),
          cmocka_unit_test(scalars_of_unknown_type_keep_their_value),
          cmocka_unit_test(a_task_is_known_by_its_arguments_and_device))
