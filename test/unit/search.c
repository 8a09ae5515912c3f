// RUN: %unit/search
/* The tuner's search, on made-up jobs with noise. */
#include "unit.h"

#include "tune/search.h"

#include <math.h>
#include <stdlib.h>

enum { KNOBS = 3, CHOICES = 5, JOBS = 400 };

typedef struct {
    unsigned short seed[3];
    double noise, gain, seconds_left;
} job_t;

static int count_choices(void *context, size_t knob, const td_point_t *point)
{
    (void)context;
    (void)knob;
    (void)point;
    return CHOICES;
}

/* Only choice 3 of the last knob matters. */
static double measure(void *context, const td_point_t *point, td_stage_t stage)
{
    (void)stage;
    job_t *job = context;
    job->seconds_left--;
    double spread = erand48(job->seed) + erand48(job->seed) + erand48(job->seed) - 1.5;
    return (point->choices[KNOBS - 1] == 3 ? 1 / job->gain : 1) * (1 + 2 * job->noise * spread);
}

static double seconds_left(void *context)
{
    return ((job_t *)context)->seconds_left;
}

static td_finding_t search(job_t *job)
{
    return td_search(&(td_search_t){KNOBS, 3, 1, job, count_choices, measure, seconds_left});
}

static void noise_is_rarely_taken_for_a_gain(void **state)
{
    (void)state;
    int advised = 0;
    for (int seed = 0; seed < JOBS; seed++) {
        advised += search(&(job_t){{seed, 1, 2}, 0.05, 1, 1000}).is_better;
    }
    assert_in_range(advised, 0, JOBS / 20);
}

static void a_gain_is_found_and_not_overstated(void **state)
{
    (void)state;
    int found = 0;
    double sum = 0;
    for (int seed = 0; seed < JOBS; seed++) {
        td_finding_t finding = search(&(job_t){{seed, 3, 4}, 0.03, 1.1, 1000});
        bool is_found = finding.is_better && finding.best.choices[KNOBS - 1] == 3;
        found += is_found;
        sum += is_found ? finding.ratio : 0;
    }
    assert_in_range(found, JOBS * 95 / 100, JOBS);
    assert_true(fabs(sum / found - 1.1) < 0.005);
}

static void the_budget_holds(void **state)
{
    (void)state;
    for (int budget = td_search_fewest_runs(3); budget < 100; budget++) {
        job_t job = {{budget, 5, 6}, 0.03, 1.5, budget};
        td_finding_t finding = search(&job);
        assert_true(job.seconds_left >= 0);
        assert_int_equal(finding.is_open[KNOBS - 1], budget < KNOBS * CHOICES + 6);
        assert_true(finding.is_default || finding.pairs >= 3);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_is_rarely_taken_for_a_gain),
        cmocka_unit_test(a_gain_is_found_and_not_overstated),
        cmocka_unit_test(the_budget_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
