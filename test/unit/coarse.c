// RUN: %unit/coarse
#include "balancer/coarse.h"
#include "unit.h"

enum { MOST_RANKS = 300 };

typedef struct {
    int ranks;
    td_coarse_load_t loads[MOST_RANKS];
} job_t;

static td_time_t time_of(td_coarse_load_t load)
{
    return load.tasks * load.task_time;
}

static td_time_t mean_of(const job_t *job)
{
    td_time_t total = 0;
    for (int rank = 0; rank < job->ranks; rank++) {
        total += time_of(job->loads[rank]);
    }
    return td_coarse_mean(total, job->ranks);
}

// Returns the number of tasks moved. A task that has moved is no longer movable.
static int64_t run_round(job_t *job)
{
    td_time_t mean = mean_of(job);
    td_stretch_t surpluses[MOST_RANKS], rooms[MOST_RANKS];
    td_coarse_gap_t sum = {0};
    for (int rank = 0; rank < job->ranks; rank++) {
        td_coarse_gap_t gap = td_coarse_gap(job->loads[rank], mean);
        assert_true(gap.surplus == 0 || gap.room == 0);
        surpluses[rank] = (td_stretch_t){sum.surplus, sum.surplus + gap.surplus};
        rooms[rank] = (td_stretch_t){sum.room, sum.room + gap.room};
        sum = (td_coarse_gap_t){surpluses[rank].end, rooms[rank].end};
    }
    int64_t moved = 0;
    for (int origin = 0; origin < job->ranks; origin++) {
        td_coarse_load_t *load = &job->loads[origin];
        td_stretch_t surplus = surpluses[origin], rest = surplus, part;
        int64_t given = 0;
        for (int matcher = 0; td_coarse_cut(&rest, mean, &part, &matcher);) {
            assert_in_range(matcher, 0, job->ranks - 1);
            for (int taker = 0; taker < job->ranks; taker++) {
                td_stretch_t both = td_coarse_overlap(part, rooms[taker]);
                int64_t tasks =
                    both.begin < both.end ? td_coarse_tasks_in(both, surplus, load->task_time) : 0;
                job->loads[taker].tasks += tasks;
                given += tasks;
            }
        }
        // No task is lost or doubled, and the origin will not want any back.
        assert_int_equal(given * load->task_time, surplus.end - surplus.begin);
        assert_true(given <= load->movable);
        load->tasks -= given;
        load->movable -= given;
        assert_true(given == 0 || time_of(*load) >= mean);
        moved += given;
    }
    return moved;
}

static job_t random_job(void)
{
    job_t job = {.ranks = 2 + (int)random_below(random_below(8) ? 10 : MOST_RANKS - 1)};
    td_time_t time = 1000 + (td_time_t)random_below(10000000);
    size_t most = 1 + random_below(random_below(2) ? 10 : 2000);
    for (int rank = 0; rank < job.ranks; rank++) {
        int64_t tasks = (int64_t)(random_below(3) * random_below(most));
        job.loads[rank] = (td_coarse_load_t){tasks, tasks, time};
    }
    return job;
}

// Whatever could move has, down to the tolerance or to one task.
static void assert_balanced(const job_t *job)
{
    td_time_t mean = mean_of(job);
    for (int rank = 0; rank < job->ranks; rank++) {
        td_coarse_load_t load = job->loads[rank];
        assert_true(load.movable == 0 || time_of(load) <= mean + mean / 50 + load.task_time);
    }
}

TEST(one_round_balances_and_the_next_ones_settle)
{
    for (int trial = 0; trial < 2000; trial++) {
        job_t job = random_job();
        td_time_t mean = mean_of(&job);
        run_round(&job);
        for (int rank = 0; rank < job.ranks; rank++) {
            assert_true(time_of(job.loads[rank]) <= mean + mean / 50 + job.loads[rank].task_time);
        }
        for (int round = 0; run_round(&job) > 0; round++) {
            assert_true(round < 3);
        }
    }
}

TEST(tasks_that_cannot_move_overload_no_other_rank)
{
    for (int trial = 0; trial < 2000; trial++) {
        job_t job = random_job();
        for (int rank = 0; rank < job.ranks; rank++) {
            job.loads[rank].movable /= 1 + (int64_t)(random_below(2) * random_below(20));
        }
        job_t before = job;
        td_time_t mean = mean_of(&job);
        run_round(&job);
        assert_balanced(&job);
        for (int rank = 0; rank < job.ranks; rank++) {
            td_coarse_load_t load = job.loads[rank];
            assert_true(load.tasks <= before.loads[rank].tasks ||
                        time_of(load) <= mean + mean / 100 + load.task_time);
        }
    }
}

TEST(ranks_of_different_speed_converge)
{
    for (int trial = 0; trial < 2000; trial++) {
        job_t job = random_job();
        for (int rank = 0; rank < job.ranks; rank++) {
            job.loads[rank].task_time *= random_below(4) == 0 ? 4 : 1;
        }
        for (int round = 0; run_round(&job) > 0; round++) {
            assert_true(round < 100);
        }
        assert_balanced(&job);
    }
}

TEST(balanced_work_stays_despite_noisy_times)
{
    for (int trial = 0; trial < 2000; trial++) {
        job_t job = random_job();
        int64_t tasks = (int64_t)random_below(1000);
        td_time_t typical = (td_time_t)random_below(2) * TD_MILLISECOND;
        for (int rank = 0; rank < job.ranks; rank++) {
            int64_t own = tasks + (int64_t)random_below(tasks < 120 ? 2 : 1 + tasks / 60);
            td_time_t time = (td_time_t)(random_below(2) * (850 + random_below(300))) * 1000;
            job.loads[rank] = (td_coarse_load_t){own, own, td_coarse_task_time(time, typical)};
        }
        assert_int_equal(run_round(&job), 0);
    }
}

RUN_TESTS(cmocka_unit_test(one_round_balances_and_the_next_ones_settle),
          cmocka_unit_test(tasks_that_cannot_move_overload_no_other_rank),
          cmocka_unit_test(ranks_of_different_speed_converge),
          cmocka_unit_test(balanced_work_stays_despite_noisy_times))
