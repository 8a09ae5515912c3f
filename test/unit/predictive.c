// RUN: %unit/predictive
#include "balancer/agent.h"
#include "simulation/job.h"
#include "unit.h"

#include <math.h>

#define US TD_MICROSECOND
#define MS TD_MILLISECOND
#define COUNT(array) (sizeof(array) / sizeof *(array))

// The first round starts without knowledge, and the second with what it has left behind.
enum { ROUNDS = 2, MACHINES = 2 };

static const int rank_counts[] = {2, 3, 8, 9, 16, 64};

// A job that differs from the simplest one in the fields that are set.
typedef struct {
    int ranks;
    int first_tasks, other_tasks; // on rank 0, and on each of the rest
    const int *tasks;             // instead, for each rank
    td_time_t size;
    double spread;      // sizes go up to this many times the smallest
    double noise;       // tasks take up to this share more or less than their size says
    double wrong_share; // of the tasks take five times as long
    double fixed_share;
    size_t bytes_out, bytes_back;
    td_time_t skew;              // between the starts of ranks
    td_time_t first_delay, pace; // before rank 0 creates its tasks, and between them
    int slow_rank;
    double slowness;
} case_t;

static double random_share(void)
{
    return (double)random_below(1 << 20) / (1 << 20);
}

static void add_tasks(sim_job_t *job, const case_t *c, int rank)
{
    int tasks = c->tasks != NULL ? c->tasks[rank] : rank == 0 ? c->first_tasks : c->other_tasks;
    td_time_t start = (td_time_t)(random_share() * (double)c->skew);
    for (int i = 0; i < tasks; i++) {
        double size = (double)c->size * pow(fmax(c->spread, 1), random_share());
        double time = size * (1 + fmax(c->noise, 0.01) * (2 * random_share() - 1));
        time *= random_share() < c->wrong_share ? 5 : 1;
        sim_job_add(job, rank,
                    (sim_work_t){.size = (td_time_t)size,
                                 .time = (td_time_t)time,
                                 .created_at = start + (rank ? 0 : c->first_delay + i * c->pace),
                                 .bytes_out = c->bytes_out,
                                 .bytes_back = c->bytes_back,
                                 .is_fixed = random_share() < c->fixed_share});
    }
}

// What must hold for any job.
static sim_outcome_t run_round(sim_job_t *job)
{
    sim_outcome_t outcome = sim_job_run(job);
    assert_int_equal(outcome.faults, 0);
    assert_in_range(outcome.last_message, 0, outcome.time + 20 * MS);
    return outcome;
}

typedef struct {
    sim_outcome_t rounds[MACHINES * ROUNDS];
} outcomes_t;

static outcomes_t run(case_t c)
{
    outcomes_t outcomes;
    for (int machine = 0; machine < MACHINES; machine++) {
        sim_job_t *job = sim_job_create(c.ranks, machine == 0 ? sim_one_node : sim_cluster);
        sim_job_slow_down(job, c.slow_rank, fmax(c.slowness, 1));
        for (int round = 0; round < ROUNDS; round++) {
            for (int rank = 0; rank < c.ranks; rank++) {
                add_tasks(job, &c, rank);
            }
            outcomes.rounds[machine * ROUNDS + round] = run_round(job);
        }
        sim_job_destroy(job);
    }
    return outcomes;
}

static void expect_within(double factor, case_t c)
{
    outcomes_t outcomes = run(c);
    for (size_t i = 0; i < COUNT(outcomes.rounds); i++) {
        sim_outcome_t outcome = outcomes.rounds[i];
        double ratio = (double)outcome.time / (double)outcome.ideal;
        if (ratio > factor) {
            fail_msg("round %zu on %d ranks took %.3f times the ideal", i, c.ranks, ratio);
        }
    }
}

TEST(the_distributions_of_the_thesis_balance)
{
    static const int table[][4] = {{100, 100, 100, 100}, {53, 250, 74, 23},  {250, 142, 0, 8},
                                   {95, 165, 51, 89},    {94, 31, 108, 167}, {249, 112, 31, 8},
                                   {250, 123, 13, 14},   {129, 40, 150, 81}, {90, 250, 7, 53},
                                   {185, 80, 18, 117}};
    for (size_t i = 0; i < COUNT(table); i++) {
        expect_within(1.05, (case_t){4, .tasks = table[i], .size = 2 * MS});
    }
}

TEST(one_hot_rank_feeds_the_others)
{
    for (size_t i = 0; i < COUNT(rank_counts); i++) {
        int n = rank_counts[i];
        expect_within(1.05, (case_t){n, 50 + 20 * n, 50, .size = 5 * MS});
        expect_within(1.05, (case_t){n, 50 * n, 10, .size = 100 * MS});
    }
}

TEST(empty_ranks_get_their_share)
{
    for (size_t i = 0; i < COUNT(rank_counts); i++) {
        int n = rank_counts[i];
        expect_within(1.05, (case_t){n, 50 * n, 0, .size = 10 * MS});
    }
}

// With more ranks than these, one progress thread cannot hand out such tasks fast enough.
TEST(short_tasks_balance)
{
    for (int n = 2; n <= 8; n *= 2) {
        expect_within(1.05, (case_t){n, 2000 + 500 * n, 2000, .size = 50 * US});
        expect_within(1.05, (case_t){2 * n, 400 * n, 50, .size = 500 * US});
    }
}

TEST(mixed_sizes_balance)
{
    for (size_t i = 0; i < COUNT(rank_counts); i++) {
        int n = rank_counts[i];
        expect_within(1.05, (case_t){n, 80 * n, 30, .size = 1 * MS, .spread = 16});
    }
}

TEST(noisy_and_wrong_predictions_balance)
{
    for (size_t i = 0; i < COUNT(rank_counts); i++) {
        int n = rank_counts[i];
        expect_within(1.05, (case_t){n, 50 * n, 30, .size = 5 * MS, .noise = 0.5});
        expect_within(1.05, (case_t){n, 80 * n, 50, .size = 5 * MS, .wrong_share = 0.05});
    }
}

TEST(late_tasks_balance)
{
    for (size_t i = 0; i < COUNT(rank_counts); i++) {
        int n = rank_counts[i];
        expect_within(1.05, (case_t){n, 50 * n, 20, .size = 5 * MS, .first_delay = 150 * MS});
        expect_within(1.05, (case_t){n, 60 * n, 0, .size = 5 * MS, .pace = 5 * MS / n});
    }
}

TEST(static_shares_balance)
{
    for (size_t i = 0; i < COUNT(rank_counts); i++) {
        int n = rank_counts[i];
        expect_within(1.05, (case_t){n, 110, 50, .size = 5 * MS, .fixed_share = 0.3});
    }
}

// One of its tasks is 4% of the first case's time.
TEST(a_slow_origin_hands_over)
{
    for (size_t i = 0; i < COUNT(rank_counts); i++) {
        int n = rank_counts[i];
        expect_within(1.05, (case_t){n, 100, 100, .size = 5 * MS, .slowness = 4});
        expect_within(1.05, (case_t){n, 60 * n, 0, .size = 5 * MS, .slowness = 4});
    }
}

TEST(a_slow_taker_gets_less)
{
    for (size_t i = 0; i < COUNT(rank_counts); i++) {
        int n = rank_counts[i];
        expect_within(1.05, (case_t){n, 60 * n, 0, .size = 5 * MS, .slowness = 4, .slow_rank = 1});
    }
}

static sim_outcome_t run_short_round(sim_job_t *job, int ranks)
{
    add_tasks(job, &(case_t){ranks, 4 * ranks, .size = 5 * MS}, 0);
    return run_round(job);
}

// It would need longer for one task than the origin for all, so it would never be timed again.
TEST(a_rank_that_was_slow_once_gets_tasks_again)
{
    for (int n = 2; n <= 8; n *= 2) {
        sim_job_t *job = sim_job_create(n, sim_one_node);
        sim_job_slow_down(job, 1, 50);
        run_short_round(job, n);
        sim_job_slow_down(job, 1, 1);
        run_short_round(job, n);
        sim_outcome_t outcome = run_short_round(job, n);
        assert_in_range(outcome.time, 0, 1.15 * (double)outcome.ideal);
        sim_job_destroy(job);
    }
}

TEST(a_rank_that_stays_slow_is_seldom_tried)
{
    sim_job_t *job = sim_job_create(2, sim_one_node);
    sim_job_slow_down(job, 1, 20);
    size_t moved = 0;
    run_short_round(job, 2);
    for (int round = 0; round < 200; round++) {
        moved += run_short_round(job, 2).moved;
    }
    assert_in_range(moved, 1, 6);
    sim_job_destroy(job);
}

// The inputs take a third of a task's time to send.
TEST(data_leaves_ahead_of_need)
{
    for (size_t i = 0; i < COUNT(rank_counts); i++) {
        int n = rank_counts[i];
        expect_within(1.05, (case_t){n, 120, 60, .size = 5 * MS, .bytes_out = 20 << 20,
                                     .bytes_back = 5 << 20});
    }
}

TEST(a_move_must_save_more_than_its_copies_cost)
{
    td_deal_t deal = {
        .own_backlog = 100 * MS, .own_width = 1, .other_width = 1, .pace = 1, .byte_time = 0.2};
    const size_t patch = 2 << 20;
    td_candidate_t each_step = {MS, 2 * patch, patch, 2 * patch, patch, 0, 0};
    td_candidate_t once = {MS, 2 * patch, patch, 2 * patch / 10, 0, 0, 0};
    assert_true(td_deal_merit(&deal, each_step) == 0 && td_deal_merit(&deal, once) > 0);
    each_step.time = 3 * MS;
    assert_true(td_deal_merit(&deal, each_step) > 0);
    deal.byte_time = 2;
    assert_true(td_deal_merit(&deal, each_step) == 0 && td_deal_merit(&deal, once) > 0);
}

TEST(tasks_stay_if_their_data_takes_longer_than_they_do)
{
    outcomes_t outcomes = run((case_t){4, 10, 0, .size = 1 * MS, .bytes_out = 200 << 20});
    for (size_t i = 0; i < COUNT(outcomes.rounds); i++) {
        assert_int_equal(outcomes.rounds[i].moved, 0);
    }
}

// Finding the ranks takes up to 10 ms. Two tasks on one rank would make the first ratio 2.
TEST(few_tasks_spread_over_the_ranks)
{
    for (size_t i = 0; i < COUNT(rank_counts); i++) {
        int n = rank_counts[i];
        expect_within(1.25, (case_t){n, n, 0, .size = 50 * MS});
        expect_within(1.15, (case_t){n, 3 * n, 0, .size = 50 * MS});
    }
}

TEST(tasks_do_not_go_back_and_forth)
{
    for (size_t i = 0; i < COUNT(rank_counts); i++) {
        int n = rank_counts[i];
        outcomes_t outcomes = run((case_t){n, 50 + 20 * n, 50, .size = 5 * MS, .noise = 0.2});
        for (size_t j = 0; j < COUNT(outcomes.rounds); j++) {
            assert_in_range(outcomes.rounds[j].most_trips, 1, 1);
            assert_in_range(outcomes.rounds[j].moved, 1, 22 * n);
        }
    }
}

TEST(balanced_work_stays_put)
{
    for (size_t i = 0; i < 2 * COUNT(rank_counts); i++) {
        case_t c = {rank_counts[i / 2], 50, 50, .size = 5 * MS, .skew = i % 2 ? MS : 0};
        outcomes_t outcomes = run(c);
        for (size_t j = 0; j < COUNT(outcomes.rounds); j++) {
            assert_int_equal(outcomes.rounds[j].moved, 0);
            assert_int_equal(outcomes.rounds[j].time, outcomes.rounds[j].unmoved);
        }
    }
}

// Rank 1 has remote tasks queued when one of its own turns out 500 times as long.
TEST(remote_tasks_leave_a_rank_that_is_stuck)
{
    for (int n = 2; n <= 16; n *= 2) {
        sim_job_t *job = sim_job_create(n, sim_cluster);
        for (int i = 0; i < 100 * n; i++) {
            sim_job_add(job, 0, (sim_work_t){.size = MS});
        }
        sim_job_add(job, 1, (sim_work_t){MS, 500 * MS, .created_at = 20 * MS, .is_fixed = true});
        sim_outcome_t outcome = run_round(job);
        assert_true(outcome.returns > 0);
        assert_in_range(outcome.last_movable, 0, 200 * MS);
        sim_job_destroy(job);
    }
}

TEST(idle_ranks_are_silent)
{
    sim_job_t *job = sim_job_create(64, sim_cluster);
    assert_int_equal(run_round(job).last_message, 0);
    for (int i = 0; i < 1000; i++) {
        sim_job_add(job, i % 3, (sim_work_t){.size = 5 * MS});
    }
    run_round(job);
    assert_int_equal(run_round(job).last_message, 0);
    sim_job_destroy(job);
}

static sim_outcome_t run_with_heavy_half(int ranks, int heavy_tasks)
{
    sim_job_t *job = sim_job_create(ranks, sim_cluster);
    for (int rank = 0; rank < ranks; rank++) {
        add_tasks(
            job,
            &(case_t){ranks, heavy_tasks, rank < ranks / 2 ? heavy_tasks : 20, .size = 20 * MS},
            rank);
    }
    sim_outcome_t outcome = run_round(job);
    sim_job_destroy(job);
    return outcome;
}

// 512 ranks have 9/4 the logarithm of 16, and 17/7 the neighbours.
TEST(control_traffic_grows_with_the_logarithm)
{
    for (int heavy_tasks = 20; heavy_tasks <= 60; heavy_tasks += 40) {
        sim_outcome_t few = run_with_heavy_half(16, heavy_tasks);
        sim_outcome_t many = run_with_heavy_half(512, heavy_tasks);
        assert_true(many.mean_control <= 2.5 * few.mean_control);
        assert_in_range(many.most_control, 1, 3 * few.most_control);
    }
}

TEST(any_job_runs_each_task_once_and_comes_to_rest)
{
    for (int trial = 0; trial < 60; trial++) {
        case_t c = {.ranks = 1 + (int)random_below(20)};
        c.first_tasks = (int)random_below(200);
        c.other_tasks = (int)(random_below(40) >> random_below(6));
        c.size = (5 * US) << random_below(14);
        c.spread = 1 + (double)random_below(30);
        c.noise = 0.9 * random_share();
        c.wrong_share = 0.2 * random_share();
        c.fixed_share = 0.5 * random_share();
        c.bytes_out = (size_t)1 << random_below(24);
        c.bytes_back = (size_t)1 << random_below(24);
        c.skew = c.size * (td_time_t)random_below(20);
        c.pace = (td_time_t)random_below(c.size) / 4;
        c.slow_rank = (int)random_below(c.ranks);
        c.slowness = (double)random_below(6);
        run(c);
    }
}

RUN_TESTS(cmocka_unit_test(the_distributions_of_the_thesis_balance),
          cmocka_unit_test(one_hot_rank_feeds_the_others),
          cmocka_unit_test(empty_ranks_get_their_share), cmocka_unit_test(short_tasks_balance),
          cmocka_unit_test(mixed_sizes_balance),
          cmocka_unit_test(noisy_and_wrong_predictions_balance),
          cmocka_unit_test(late_tasks_balance), cmocka_unit_test(static_shares_balance),
          cmocka_unit_test(a_slow_origin_hands_over), cmocka_unit_test(a_slow_taker_gets_less),
          cmocka_unit_test(a_rank_that_was_slow_once_gets_tasks_again),
          cmocka_unit_test(a_rank_that_stays_slow_is_seldom_tried),
          cmocka_unit_test(data_leaves_ahead_of_need),
          cmocka_unit_test(a_move_must_save_more_than_its_copies_cost),
          cmocka_unit_test(tasks_stay_if_their_data_takes_longer_than_they_do),
          cmocka_unit_test(few_tasks_spread_over_the_ranks),
          cmocka_unit_test(tasks_do_not_go_back_and_forth),
          cmocka_unit_test(balanced_work_stays_put),
          cmocka_unit_test(remote_tasks_leave_a_rank_that_is_stuck),
          cmocka_unit_test(idle_ranks_are_silent),
          cmocka_unit_test(control_traffic_grows_with_the_logarithm),
          cmocka_unit_test(any_job_runs_each_task_once_and_comes_to_rest))
