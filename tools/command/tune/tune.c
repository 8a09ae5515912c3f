/* `targetdart tune`. Only what a shell can evaluate goes to stdout. */
#include "commands.h"
#include "request.h"
#include "space.h"
#include "support/log.h"
#include "support/settings.h"
#include "support/sleep.h"
#include "trial.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A run is stopped after this many times the first one's length, and at least these seconds. */
enum { PATIENCE = 4, LEAST_PATIENCE = 5, SHOWN_LINES = 15 };

typedef struct {
    td_request_t request;
    td_shape_t shape;
    td_time_t start;
    double first_seconds;
    bool is_shape_guessed;
    int runs, failures;  /* after the first run */
    char *failed_output; /* of the latest failure */
} tuning_t;

typedef struct {
    char *items[TD_KNOBS + 1]; /* NAME=VALUE, up to a NULL */
    char texts[TD_KNOBS][64 + sizeof(td_choice_t)];
} settings_t;

static void list_settings(const tuning_t *tuning, const td_point_t *point, settings_t *settings)
{
    size_t count = 0;
    for (size_t knob = 0; knob < TD_KNOBS; knob++) {
        if (point->choices[knob] != 0) {
            td_choice_t value = td_knob_value(&tuning->shape, knob, point);
            snprintf(settings->texts[knob], sizeof *settings->texts, "%s=%s", td_knob_names[knob],
                     value.text);
            settings->items[count++] = settings->texts[knob];
        }
    }
    settings->items[count] = NULL;
}

static void print_settings(FILE *stream, const settings_t *settings)
{
    fputs(settings->items[0] == NULL ? " defaults" : "", stream);
    for (char *const *item = settings->items; *item != NULL; item++) {
        fprintf(stream, " %s", *item);
    }
}

static double seconds_left(void *context)
{
    const tuning_t *tuning = context;
    return tuning->request.budget - (double)(td_now() - tuning->start) / TD_SECOND;
}

/* The largest number after the label, as each rank may print one; NAN if none is positive. */
static double figure_of(const tuning_t *tuning, const td_trial_t *trial)
{
    const char *label = tuning->request.label;
    if (label == NULL) {
        return trial->seconds;
    }
    double figure = NAN;
    for (const char *at = trial->output; (at = strstr(at, label)) != NULL;) {
        at += strlen(label);
        const char *start = at + strspn(at, " \t:=");
        double number = *start != '\n' ? strtod(start, NULL) : 0;
        figure = number > 0 && isfinite(number) ? fmax(figure, number) : figure;
    }
    return figure;
}

static double measure(void *context, const td_point_t *point, td_stage_t stage)
{
    tuning_t *tuning = context;
    settings_t settings;
    list_settings(tuning, point, &settings);
    double patience = fmax(PATIENCE * tuning->first_seconds, LEAST_PATIENCE);
    td_trial_t trial =
        td_trial_run(tuning->request.command, settings.items, fmin(patience, seconds_left(tuning)));
    double figure = trial.outcome == TD_TRIAL_SUCCEEDED ? figure_of(tuning, &trial) : NAN;
    tuning->runs++;
    if (isnan(figure)) {
        tuning->failures++;
        free(tuning->failed_output);
        tuning->failed_output = trial.output;
    } else {
        free(trial.output);
    }

    fprintf(stderr, "[%3.0f of %.0f s] %s", tuning->request.budget - seconds_left(tuning),
            tuning->request.budget, stage == TD_SEARCHING ? "try" : "confirm");
    print_settings(stderr, &settings);
    if (trial.outcome == TD_TRIAL_OVERDUE) {
        fprintf(stderr, ": stopped after %.1f s\n", trial.seconds);
    } else if (isnan(figure)) {
        fprintf(stderr, ": failed, %s\n",
                trial.outcome == TD_TRIAL_FAILED ? trial.ending : "no time printed");
    } else {
        fprintf(stderr, ": %.4g%s\n", figure, tuning->request.label == NULL ? " s" : "");
    }
    return figure;
}

static int count_choices(void *context, size_t knob, const td_point_t *point)
{
    return td_knob_count_choices(&((const tuning_t *)context)->shape, knob, point);
}

static void show_last_lines(const char *output)
{
    const char *start = output + strlen(output);
    for (int lines = 0; start > output && (start[-1] != '\n' || ++lines <= SHOWN_LINES);) {
        start--;
    }
    fprintf(stderr, "%s%s", start, *start == '\0' || start[strlen(start) - 1] == '\n' ? "" : "\n");
}

/* It also warms the caches, so its time counts for nothing. */
static bool run_first(tuning_t *tuning)
{
    const td_request_t *request = &tuning->request;
    int runs = 1 + td_search_fewest_runs(request->repeats);
    fprintf(stderr, "A first run finds the job's ranks and devices\n");
    td_trial_t trial =
        td_trial_run(request->command, (char *[]){"TD_SUMMARY=1", TD_SHAPE_VARIABLE "=1", NULL},
                     request->budget / runs);
    tuning->first_seconds = trial.seconds;
    tuning->shape = td_shape_read(trial.output);
    bool is_usable = false;
    if (trial.outcome == TD_TRIAL_OVERDUE) {
        fprintf(
            stderr,
            "targetDART: error: the first run was stopped after %.1f s, since a search needs "
            "%d runs within the budget of %g s; raise --budget, or give the command less work\n",
            trial.seconds, runs, request->budget);
    } else if (trial.outcome == TD_TRIAL_FAILED) {
        show_last_lines(trial.output);
        fprintf(stderr, "targetDART: error: the command fails with the default settings: %s\n",
                trial.ending);
    } else if (isnan(figure_of(tuning, &trial))) {
        show_last_lines(trial.output);
        fprintf(stderr, "targetDART: error: the command printed no positive number after \"%s\"\n",
                request->label);
    } else {
        is_usable = true;
    }
    free(trial.output);
    return is_usable;
}

static void settle_shape(tuning_t *tuning)
{
    td_shape_t *shape = &tuning->shape;
    tuning->is_shape_guessed = shape->ranks == 0;
    if (tuning->is_shape_guessed) {
        *shape = (td_shape_t){.ranks = 2, .cpus = 1, .most_accelerators = 1};
        td_warn("the command printed no summary under TD_SUMMARY=1, so all settings but "
                "TD_MANAGEMENT are tried; it should run a targetDART program, pass on the "
                "environment and leave stderr alone");
    } else {
        fprintf(stderr,
                "Ranks: %d. CPUs of a rank: %d. Accelerators of a rank: %d. One run: %.3g s.\n",
                shape->ranks, shape->cpus, shape->most_accelerators, tuning->first_seconds);
    }
}

static void print_reservations(const tuning_t *tuning, const td_finding_t *finding)
{
    if (tuning->is_shape_guessed) {
        puts("# The command printed no summary, so the settings may not have reached the program.");
    }
    for (size_t knob = 0; knob < TD_KNOBS; knob++) {
        if (finding->is_open[knob]) {
            printf("# The budget ended before all values of %s had run.\n", td_knob_names[knob]);
        } else if (td_knob_is_fixed(knob)) {
            printf("# %s was left as the environment has it.\n", td_knob_names[knob]);
        }
    }
    if (tuning->failures > 0) {
        printf("# Of %d runs, %d failed or had to be stopped.\n", tuning->runs, tuning->failures);
    }
}

static int print_finding(const tuning_t *tuning, const td_finding_t *finding)
{
    settings_t settings;
    list_settings(tuning, &finding->best, &settings);
    double percent = 100 * (finding->ratio - 1), low = 100 * (finding->ratio / finding->margin - 1),
           high = 100 * (finding->ratio * finding->margin - 1);
    if (finding->is_default && finding->has_failed) {
        puts("# No result: the command ran once with the default settings, but not again.");
        return EXIT_FAILURE;
    }
    if (finding->is_default) {
        printf("# The defaults are within noise of the best: %s.\n",
               tuning->runs > 0 ? "no other value that ran was quicker"
                                : "no other value was tried for this job");
        return EXIT_SUCCESS;
    }
    if (finding->has_failed || finding->pairs < 2) {
        printf("# Keep the defaults: %s before this could be confirmed:",
               finding->has_failed ? "a run failed" : "the budget ended");
        print_settings(stdout, &settings);
        putchar('\n');
        return finding->has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
    }
    if (!finding->is_better) {
        printf("# The defaults are within noise of the best:");
        print_settings(stdout, &settings);
        putchar('\n');
    }
    printf("# The defaults take %+.1f%% over the best (95%% interval %+.1f%% to %+.1f%%, from %d "
           "pairs of runs).\n",
           percent, low, high, finding->pairs);
    for (char *const *item = settings.items; finding->is_better && *item != NULL; item++) {
        printf("export %s\n", *item);
    }
    return EXIT_SUCCESS;
}

int td_command_tune(int argc, char **argv)
{
    tuning_t tuning = {.request = td_request_parse(argc, argv), .start = td_now()};
    if (td_settings_load() != TD_OK || !run_first(&tuning)) {
        return EXIT_FAILURE;
    }
    settle_shape(&tuning);
    td_finding_t finding = td_search(&(td_search_t){
        .knobs = TD_KNOBS,
        .repeats = tuning.request.repeats,
        .run_seconds = tuning.first_seconds,
        .context = &tuning,
        .count_choices = count_choices,
        .measure = measure,
        .seconds_left = seconds_left,
    });
    if (finding.has_failed) {
        show_last_lines(tuning.failed_output);
    }
    free(tuning.failed_output);
    print_reservations(&tuning, &finding);
    return print_finding(&tuning, &finding);
}
