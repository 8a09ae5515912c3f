/* Prints how the predictive policy balances simulated jobs. Usage: simulate [RANKS]... */
#include "job.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { FEWEST_RANKS = 2, MOST_RANKS = 4096, MEAN_TASKS = 50 };

typedef struct {
    int rank, ranks, step;
} place_t;

/* What a scenario gives one rank. */
typedef struct {
    int tasks;
    double slowness;
} share_t;

static int random_below(int limit)
{
    return (int)(drand48() * limit);
}

static share_t balanced(place_t at)
{
    (void)at;
    return (share_t){MEAN_TASKS, 1};
}

static share_t random_loads(place_t at)
{
    (void)at;
    return (share_t){random_below(2 * MEAN_TASKS + 1), 1};
}

static share_t heavy_half(place_t at)
{
    return (share_t){(at.rank < at.ranks / 2 ? 3 : 1) * MEAN_TASKS / 2, 1};
}

static share_t few_hot(place_t at)
{
    return (share_t){(at.rank <= (at.ranks - 1) / 64 ? 20 : 1) * MEAN_TASKS, 1};
}

static share_t all_on_one(place_t at)
{
    return (share_t){at.rank == 0 ? at.ranks * MEAN_TASKS : 0, 1};
}

static share_t some_slow(place_t at)
{
    (void)at;
    return (share_t){MEAN_TASKS, random_below(8) == 0 ? 4 : 1};
}

/* The shards of one kernel a step. The spot moves by half its width each time. */
static share_t moving_hot_spot(place_t at)
{
    double distance = ((double)at.rank / at.ranks - 0.25) * 16 - 0.5 * at.step;
    return (share_t){(int)lround(13 + 51 * exp(-distance * distance)), 1};
}

typedef struct {
    const char *name;
    share_t (*share)(place_t at);
    td_time_t task_time;
    int steps;
} scenario_t;

static const scenario_t scenarios[] = {
    {"balanced", balanced, 20 * TD_MILLISECOND, 1},
    {"random, 0 to 100 tasks", random_loads, 20 * TD_MILLISECOND, 1},
    {"first half 3x as loaded", heavy_half, 20 * TD_MILLISECOND, 1},
    {"first 64th 20x as loaded", few_hot, 20 * TD_MILLISECOND, 1},
    {"all on one rank", all_on_one, 200 * TD_MILLISECOND, 1},
    {"one in eight 4x slower", some_slow, 20 * TD_MILLISECOND, 1},
    {"a moving hot spot, 5x as loaded, 8 steps", moving_hot_spot, 10 * TD_MILLISECOND, 8},
};

/* Tasks vary by 10% in a way that no rank can predict, and ranks start up to 200 µs apart. */
static sim_outcome_t run_step(sim_job_t *job, const scenario_t *scenario, int ranks, int step)
{
    for (int rank = 0; rank < ranks; rank++) {
        share_t share = scenario->share((place_t){rank, ranks, step});
        sim_work_t work = {.size = scenario->task_time,
                           .created_at = random_below(200) * TD_MICROSECOND,
                           .bytes_out = 64 << 10,
                           .bytes_back = 16 << 10};
        sim_job_slow_down(job, rank, share.slowness);
        for (int i = 0; i < share.tasks; i++) {
            work.time = (td_time_t)((double)work.size * (0.95 + 0.1 * drand48()));
            sim_job_add(job, rank, work);
        }
    }
    return sim_job_run(job);
}

/* Control messages are counted for each step. */
static sim_outcome_t run(const scenario_t *scenario, int ranks)
{
    srand48(1);
    sim_job_t *job = sim_job_create(ranks, sim_cluster);
    sim_outcome_t all = {0};
    for (int step = 0; step < scenario->steps; step++) {
        sim_outcome_t one = run_step(job, scenario, ranks, step);
        all.time += one.time;
        all.ideal += one.ideal;
        all.unmoved += one.unmoved;
        all.tasks += one.tasks;
        all.moved += one.moved;
        all.faults += one.faults;
        all.mean_control += one.mean_control / scenario->steps;
        all.most_control =
            one.most_control > all.most_control ? one.most_control : all.most_control;
    }
    sim_job_destroy(job);
    return all;
}

static bool print_row(const scenario_t *scenario, int ranks)
{
    sim_outcome_t outcome = run(scenario, ranks);
    if (outcome.faults > 0) {
        fprintf(stderr, "simulate: %zu tasks were lost or doubled\n", outcome.faults);
        return false;
    }
    double ideal = (double)outcome.ideal;
    printf("| %s | %d ms | %d | %.2f | %.3f | %.1f%% | %.0f | %zu |\n", scenario->name,
           (int)(scenario->task_time / TD_MILLISECOND), ranks, (double)outcome.unmoved / ideal,
           (double)outcome.time / ideal, 100.0 * (double)outcome.moved / (double)outcome.tasks,
           outcome.mean_control, outcome.most_control);
    fflush(stdout);
    return true;
}

/* 0 if the text is no valid count. */
static int parse_ranks(const char *text)
{
    char *end = NULL;
    long ranks = strtol(text, &end, 10);
    return *end == '\0' && ranks >= FEWEST_RANKS && ranks <= MOST_RANKS ? (int)ranks : 0;
}

int main(int argc, char **argv)
{
    char *defaults[] = {"64", "512", "4096", NULL};
    char **counts = argc > 1 ? argv + 1 : defaults;
    for (char **count = counts; *count != NULL; count++) {
        if (parse_ranks(*count) == 0) {
            fprintf(stderr, "usage: simulate [RANKS]..., each from %d to %d\n", FEWEST_RANKS,
                    MOST_RANKS);
            return 2;
        }
    }
    puts("| Scenario (simulated) | Task | Ranks | Unbalanced / ideal | Time / ideal | Tasks moved "
         "| Control messages a rank, mean | Maximum |\n|---|--:|--:|--:|--:|--:|--:|--:|");
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        for (char **count = counts; *count != NULL; count++) {
            if (!print_row(&scenarios[i], parse_ranks(*count))) {
                return 1;
            }
        }
    }
    return 0;
}
