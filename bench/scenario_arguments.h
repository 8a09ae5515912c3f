/* Reads a scenario from the command line. */
#pragma once

#include "bench.h"
#include "scenario_ideal.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    bool is_stock, computes, has_length_in_data, only_plans;
    long words; /* of input, and of output, for each task */
    long count;
    task_t *tasks; /* of all ranks, each rank's in the order of creation */
} scenario_t;

static const char usage[] =
    "usage: scenario [OPTION]... RANK:COUNTxMICROSECONDS[-LONGEST][@CREATED][,local]...\n"
    "  0:150x5000 1:50x5000  ranks 0 and 1 create 150 and 50 tasks of 5 ms\n"
    "  0:100x1000-9000       lengths are spread evenly over the range, in a fixed random order\n"
    "  0:50x5000@250000      created 250 ms after the start; list a rank's groups by this time\n"
    "  0:50x5000,local       on TARGETDART_ANY_LOCAL\n"
    "  --bytes=N             of input, and of output, for each task (4096)\n"
    "  --length-in-data      kernels read their length from mapped data, not from a scalar\n"
    "  --compute             kernels compute instead of sleeping; the ideal is a plain loop\n"
    "  --stock               blocking regions on LLVM's device 0\n"
    "  --plan                run nothing, and print the ideal for exact sleeps\n"
    "BENCH_SLOWDOWN=N makes every kernel on that rank take N times as long.\n";

static inline bool skip(const char **text, const char *prefix)
{
    bool matches = strncmp(*text, prefix, strlen(prefix)) == 0;
    *text += matches ? strlen(prefix) : 0;
    return matches;
}

static inline bool read_number(const char **text, long least, long most, long *number)
{
    if (!isdigit((unsigned char)**text)) {
        return false;
    }
    char *end = NULL;
    *number = strtol(*text, &end, 10);
    *text = end;
    return *number >= least && *number <= most;
}

/* From 0 to 1, and the same on every rank. */
static inline double fixed_random(uint64_t index)
{
    uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (double)(bits >> 11) * 0x1p-53;
}

static inline bool is_in_order(const scenario_t *scenario, long rank, double created)
{
    for (long i = 0; i < scenario->count; i++) {
        if (scenario->tasks[i].rank == rank && scenario->tasks[i].created > created) {
            return false;
        }
    }
    return true;
}

static inline bool read_group(const char *text, int ranks, scenario_t *scenario)
{
    enum { MOST_TASKS = 10000000, MOST_MICROSECONDS = 100000000 };
    long rank = 0, count = 0, shortest = 0, created = 0;
    if (!read_number(&text, 0, ranks - 1, &rank) || !skip(&text, ":") ||
        !read_number(&text, 0, MOST_TASKS, &count) || !skip(&text, "x") ||
        !read_number(&text, 1, MOST_MICROSECONDS, &shortest)) {
        return false;
    }
    long longest = shortest;
    if ((skip(&text, "-") && !read_number(&text, shortest, MOST_MICROSECONDS, &longest)) ||
        (skip(&text, "@") && !read_number(&text, 0, MOST_MICROSECONDS, &created))) {
        return false;
    }
    task_t task = {(int)rank, skip(&text, ",local"), 0, 1e-6 * (double)created};
    if (*text != '\0' || !is_in_order(scenario, rank, task.created)) {
        return false;
    }
    task_t *tasks = realloc(scenario->tasks, (scenario->count + count + 1) * sizeof *tasks);
    require(tasks != NULL, "out of memory");
    scenario->tasks = tasks;
    for (long i = 0; i < count; i++) {
        double extra = fixed_random(scenario->count) * (double)(longest - shortest);
        task.seconds = 1e-6 * ((double)shortest + extra);
        tasks[scenario->count++] = task;
    }
    return true;
}

static inline bool read_argument(const char *text, int ranks, scenario_t *scenario)
{
    long bytes = 0;
    if (skip(&text, "--bytes=")) {
        bool is_valid = read_number(&text, sizeof(double), 1L << 30, &bytes) && *text == '\0';
        scenario->words = bytes / (long)sizeof(double);
        return is_valid;
    }
    bool *flag = strcmp(text, "--stock") == 0            ? &scenario->is_stock
                 : strcmp(text, "--compute") == 0        ? &scenario->computes
                 : strcmp(text, "--length-in-data") == 0 ? &scenario->has_length_in_data
                 : strcmp(text, "--plan") == 0           ? &scenario->only_plans
                                                         : NULL;
    if (flag == NULL) {
        return read_group(text, ranks, scenario);
    }
    *flag = true;
    return true;
}

/* Rank 0 explains a failure. Either way, the caller frees scenario->tasks. */
static inline bool read_scenario(int argc, char **argv, int ranks, scenario_t *scenario)
{
    *scenario = (scenario_t){.words = 4096 / sizeof(double)};
    for (int i = 1; i < argc; i++) {
        if (!read_argument(argv[i], ranks, scenario)) {
            if (own_rank() == 0) {
                fprintf(stderr, "scenario: cannot use \"%s\" on %d ranks\n%s", argv[i], ranks,
                        usage);
            }
            return false;
        }
    }
    if (scenario->count == 0 && own_rank() == 0) {
        fprintf(stderr, "scenario: no tasks\n%s", usage);
    }
    return scenario->count > 0;
}
