/* Prints how the predictive policy balances simulated jobs. Usage: simulate [RANKS]... */
#include "job.h"

#include <stdio.h>
#include <stdlib.h>

enum { FEWEST_RANKS = 2, MOST_RANKS = 4096, MEAN_TASKS = 50 };

/* What a scenario gives one rank. */
typedef struct {
    int tasks;
    double slowness;
} share_t;

static int random_below(int limit)
{
    return (int)(drand48() * limit);
}

static share_t balanced(int rank, int ranks)
{
    (void)rank, (void)ranks;
    return (share_t){MEAN_TASKS, 1};
}

static share_t random_loads(int rank, int ranks)
{
    (void)rank, (void)ranks;
    return (share_t){random_below(2 * MEAN_TASKS + 1), 1};
}

static share_t heavy_half(int rank, int ranks)
{
    return (share_t){(rank < ranks / 2 ? 3 : 1) * MEAN_TASKS / 2, 1};
}

static share_t few_hot(int rank, int ranks)
{
    return (share_t){(rank <= (ranks - 1) / 64 ? 20 : 1) * MEAN_TASKS, 1};
}

static share_t all_on_one(int rank, int ranks)
{
    return (share_t){rank == 0 ? ranks * MEAN_TASKS : 0, 1};
}

static share_t some_slow(int rank, int ranks)
{
    (void)rank, (void)ranks;
    return (share_t){MEAN_TASKS, random_below(8) == 0 ? 4 : 1};
}

typedef struct {
    const char *name;
    share_t (*share)(int rank, int ranks);
    td_time_t task_time;
} scenario_t;

static const scenario_t scenarios[] = {
    {"balanced", balanced, 20 * TD_MILLISECOND},
    {"random, 0 to 100 tasks", random_loads, 20 * TD_MILLISECOND},
    {"first half 3x as loaded", heavy_half, 20 * TD_MILLISECOND},
    {"first 64th 20x as loaded", few_hot, 20 * TD_MILLISECOND},
    {"all on one rank", all_on_one, 200 * TD_MILLISECOND},
    {"one in eight 4x slower", some_slow, 20 * TD_MILLISECOND},
};

/* Tasks vary by 10% in a way that no rank can predict, and ranks start up to 200 µs apart. */
static sim_outcome_t run(const scenario_t *scenario, int ranks)
{
    srand48(1);
    sim_job_t *job = sim_job_create(ranks, sim_cluster);
    for (int rank = 0; rank < ranks; rank++) {
        share_t share = scenario->share(rank, ranks);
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
    sim_outcome_t outcome = sim_job_run(job);
    sim_job_destroy(job);
    return outcome;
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
