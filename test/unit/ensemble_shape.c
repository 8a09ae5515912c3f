// RUN: %unit/ensemble_shape
#include "shape.h"
#include "unit.h"

enum { MOST_RANKS = 4 };

static const td_resources_t node = {.cpus = 16}, gpu_node = {16, 1, 132};
static int at_once[MOST_RANKS];

static td_shape_t plan(td_options_t options, td_resources_t each, int ranks, uint32_t instances,
                       bool is_parallel)
{
    td_resources_t all[MOST_RANKS] = {each, each, each, each};
    return td_shape_plan(
        &(td_wish_t){&options, all, ranks, instances, instances, is_parallel, 0, 0}, at_once);
}

static void expect_on_cpu(td_shape_t shape, int instances, uint32_t threads)
{
    assert_int_equal(at_once[0], instances);
    assert_int_equal(shape.pools[TD_CPUS].threads, threads);
}

TEST(instances_fill_the_cpus)
{
    expect_on_cpu(plan((td_options_t){0}, node, 1, 1000, true), 16, 1);
    expect_on_cpu(plan((td_options_t){0}, node, 1, 1, true), 1, 16);
    expect_on_cpu(plan((td_options_t){0}, node, 2, 8, true), 4, 4);
    expect_on_cpu(plan((td_options_t){.at_once = 2}, node, 1, 1000, true), 2, 8);
    expect_on_cpu(plan((td_options_t){.thread_limit = 4}, node, 1, 1000, true), 4, 4);
    expect_on_cpu(plan((td_options_t){.thread_limit = 128}, node, 1, 1000, false), 16, 16);
}

TEST(a_large_count_leaves_other_ranks_their_share)
{
    expect_on_cpu(plan((td_options_t){.at_once = 64}, node, 1, 64, false), 64, 1);
    expect_on_cpu(plan((td_options_t){.at_once = 64}, node, 4, 64, false), 16, 1);
}

TEST(the_papers_command_is_one_batch_on_a_gpu)
{
    td_shape_t shape = plan((td_options_t){.at_once = 64, .thread_limit = 128}, gpu_node, 1, 64, 1);
    td_helping_t helping = td_shape_next(&shape, 64);
    assert_int_equal(helping.kind, TD_ACCELERATORS);
    assert_int_equal(helping.count, 64);
    assert_int_equal(shape.pools[TD_ACCELERATORS].width, 64);
    assert_int_equal(shape.pools[TD_ACCELERATORS].thread_limit, 128);
}

TEST(a_slow_kind_gets_none_of_the_last_instances)
{
    td_shape_t shape = plan((td_options_t){0}, gpu_node, 1, 20, false);
    shape.pools[TD_CPUS].batches = shape.pools[TD_CPUS].instances = 16;
    assert_int_equal(td_shape_next(&shape, 4).kind, TD_CPUS);

    shape = plan((td_options_t){.at_once = 64}, gpu_node, 1, 100000, true);
    td_pool_t *gpu = &shape.pools[TD_ACCELERATORS];
    gpu->batches = 2;
    gpu->instances = 128;
    gpu->seconds = 1;
    shape.pools[TD_CPUS].seconds = 50;
    assert_int_equal(td_shape_next(&shape, 50000).count, 1);
    assert_int_equal(td_shape_next(&shape, 500).count, 0);
}

static void run_to_the_end(td_shape_t *shape, uint32_t left)
{
    while (left > 0) {
        td_helping_t helping = td_shape_next(shape, left);
        td_pool_t *pool = &shape->pools[helping.count > 0 ? helping.kind : random_below(TD_KINDS)];
        assert_in_range(helping.count, 0, left);
        if (helping.count > 0) {
            assert_true(pool->capacity > 0 && (helping.kind != TD_CPUS || helping.count == 1));
            pool->batches++;
            pool->instances += helping.count;
            left -= helping.count;
        } else {
            assert_true(shape->pools[TD_CPUS].batches + shape->pools[TD_ACCELERATORS].batches > 0);
            pool->batches = pool->instances = 0;
            pool->seconds = 1e-6 * (double)(1 << random_below(30));
        }
    }
}

TEST(every_instance_is_handed_out)
{
    for (int trial = 0; trial < 2000; trial++) {
        td_options_t options = {.at_once = random_below(2) * random_below(100),
                                .thread_limit = random_below(2) * random_below(100),
                                .device = random_below(3)};
        td_resources_t each = {1 + (int)random_below(32),
                               (int)random_below(3) + (options.device == TD_ON_OFFLOAD),
                               (int)random_below(20)};
        uint32_t count = 1 + random_below(1 << random_below(12));
        td_shape_t shape =
            plan(options, each, 1 + (int)random_below(MOST_RANKS), count, random_below(2));
        assert_in_range(at_once[0], 1, options.at_once > 0 ? options.at_once : TD_MOST_ON_A_CPU);
        assert_in_range(shape.pools[TD_CPUS].threads, 1, shape.pools[TD_CPUS].thread_limit);
        assert_true(options.device != TD_ON_CPU || shape.pools[TD_ACCELERATORS].capacity == 0);
        assert_true(options.device != TD_ON_OFFLOAD || shape.pools[TD_CPUS].capacity == 0);
        run_to_the_end(&shape, count);
    }
}

RUN_TESTS(cmocka_unit_test(instances_fill_the_cpus),
          cmocka_unit_test(a_large_count_leaves_other_ranks_their_share),
          cmocka_unit_test(the_papers_command_is_one_batch_on_a_gpu),
          cmocka_unit_test(a_slow_kind_gets_none_of_the_last_instances),
          cmocka_unit_test(every_instance_is_handed_out))
