// RUN: %unit/policies
#include "balancer/loads.h"
#include "scheduler/contest.h"
#include "unit.h"

enum { MOST_RANKS = 12 };

static td_move_t plan(td_move_t (*decide)(const td_job_view_t *view), const td_load_t *loads,
                      size_t ranks, size_t self)
{
    return decide(&(td_job_view_t){loads, ranks, self, 5 * TD_MILLISECOND, 3});
}

TEST(fine_pairs_the_sorted_ranks_from_both_ends)
{
    const td_load_t loads[] = {{50, 2}, {0, 2}, {90, 2}, {47, 2}, {46, 2}};
    assert_int_equal(plan(td_fine_plan, loads, 5, 2).to_rank, 1);
    assert_int_equal(plan(td_fine_plan, loads, 5, 0).to_rank, 4);
    const uint64_t tasks[] = {1, 0, 1, 0, 0};
    for (size_t rank = 0; rank < 5; rank++) {
        assert_int_equal(plan(td_fine_plan, loads, 5, rank).tasks, tasks[rank]);
    }
}

TEST(fine_converges_to_its_threshold)
{
    for (int trial = 0; trial < 300; trial++) {
        size_t ranks = 2 + random_below(MOST_RANKS - 1);
        td_load_t loads[MOST_RANKS];
        for (size_t rank = 0; rank < ranks; rank++) {
            loads[rank] = (td_load_t){random_below(200), 2};
        }
        for (int round = 0, moved = 1; moved > 0; round++) {
            assert_true(round < 200);
            td_move_t moves[MOST_RANKS];
            for (size_t rank = 0; rank < ranks; rank++) {
                moves[rank] = plan(td_fine_plan, loads, ranks, rank);
            }
            moved = 0;
            for (size_t rank = 0; rank < ranks; rank++) {
                loads[rank].backlog -= moves[rank].tasks;
                loads[moves[rank].to_rank].backlog += moves[rank].tasks;
                moved += (int)moves[rank].tasks;
            }
        }
        for (size_t i = 0; i < ranks * ranks; i++) {
            assert_true(loads[i / ranks].backlog <= loads[i % ranks].backlog + 3);
        }
    }
}

// In each step every rank moves what it wants to and runs one task.
TEST(demand_finishes_within_one_task_of_the_ideal)
{
    for (int trial = 0; trial < 500; trial++) {
        size_t ranks = 2 + random_below(MOST_RANKS - 1), left = 0, steps = 0;
        td_load_t loads[MOST_RANKS];
        for (size_t rank = 0; rank < ranks; rank++) {
            loads[rank] = (td_load_t){random_below(2) * random_below(300), 2 + random_below(4)};
            left += loads[rank].backlog;
        }
        size_t ideal = (left + ranks - 1) / ranks;
        for (; left > 0; steps++) {
            for (size_t rank = 0; rank < ranks; rank++) {
                for (td_move_t move; (move = plan(td_demand_plan, loads, ranks, rank)).tasks;) {
                    assert_true(td_demand_admits(loads[move.to_rank], loads[rank].backlog));
                    loads[rank].backlog -= move.tasks;
                    loads[move.to_rank].backlog += move.tasks;
                }
            }
            for (size_t rank = 0; rank < ranks; rank++) {
                left -= loads[rank].backlog > 0;
                loads[rank].backlog -= loads[rank].backlog > 0;
            }
        }
        assert_in_range(steps, ideal, ideal + 1);
    }
}

TEST(demand_keeps_balanced_and_tiny_work)
{
    for (uint64_t backlog = 0; backlog < 20; backlog++) {
        const td_load_t loads[] = {{backlog + 1, 8}, {backlog, 8}};
        assert_int_equal(plan(td_demand_plan, loads, 2, 0).tasks, 0);
    }
    const td_load_t loads[] = {{1000, 2}, ((td_load_t){0, 2})};
    assert_int_equal(plan(td_demand_plan, loads, 2, 0).tasks, 1);
    assert_int_equal(td_demand_plan(&(td_job_view_t){loads, 2, 0, TD_MICROSECOND, 3}).tasks, 0);
}

RUN_TESTS(cmocka_unit_test(fine_pairs_the_sorted_ranks_from_both_ends),
          cmocka_unit_test(fine_converges_to_its_threshold),
          cmocka_unit_test(demand_finishes_within_one_task_of_the_ideal),
          cmocka_unit_test(demand_keeps_balanced_and_tiny_work))
