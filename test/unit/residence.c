// RUN: %unit/residence
#include "balancer/residence.h"
#include "unit.h"

/* Two ranks with tasks of 1 ms, whose data takes 3 ms to move. */
typedef struct {
    int own, theirs, away; /* `away` of the own ones live on the other rank */
    int moves;
    td_residence_t residence;
    td_program_step_t last;
    td_time_t their_work;
} job_t;

static td_time_t with_noise(int tasks, int percent)
{
    return tasks * TD_MILLISECOND / 100 * (100 + (td_time_t)random_below(percent + 1));
}

static void run(job_t *job, int steps, int noise)
{
    for (int step = 0; step < steps; step++) {
        td_residence_update(&job->residence, &job->last);
        for (int way = -1; way <= 1; way += 2) {
            while (td_residence_wants(&job->residence, way * TD_MILLISECOND) &&
                   job->away + way >= 0) {
                td_residence_note_move(&job->residence, way * TD_MILLISECOND, 3 * TD_MILLISECOND);
                job->away += way;
                job->moves++;
            }
        }
        job->their_work += with_noise(job->theirs + job->away, noise);
        td_residence_note_work(&job->residence, job->their_work);
        job->last = (td_program_step_t){.serial = job->last.serial + 1,
                                        .busy = with_noise(job->own - job->away, noise),
                                        .targets = job->away > 0};
    }
}

TEST(data_moves_within_a_few_steps_and_then_stays)
{
    job_t job = {.own = 40, .theirs = 8};
    run(&job, 8, 0);
    assert_in_range(job.away, 15, 16);
    run(&job, 1000, 0);
    assert_in_range(job.moves, 15, 16);
}

TEST(it_returns_when_the_load_does)
{
    job_t job = {.own = 40, .theirs = 8};
    run(&job, 20, 0);
    job.theirs = 40;
    run(&job, 30, 0);
    assert_in_range(job.away, 0, 1);
}

TEST(noise_moves_little)
{
    job_t job = {.own = 24, .theirs = 24};
    run(&job, 1000, 15);
    assert_in_range(job.moves, 0, 20);
}

RUN_TESTS(cmocka_unit_test(data_moves_within_a_few_steps_and_then_stays),
          cmocka_unit_test(it_returns_when_the_load_does), cmocka_unit_test(noise_moves_little))
