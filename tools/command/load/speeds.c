#include "load/speeds.h"

#include <math.h>
#include <stdlib.h>

enum { ITERATIONS = 40, FEWEST_STEADY_TASKS = 4 };
static const double MOST_STEADY_VARIATION = 0.15, LEAST_DIFFERENCE = 1.25;

/* The tasks of one class on one group of resources. */
typedef struct {
    size_t class, group;
    double count, seconds;
} td_sample_t;

typedef TD_ARRAY(td_sample_t) td_samples_t;

static void keep_shared_classes(td_samples_t *samples, size_t classes)
{
    struct {
        size_t group;
        bool is_seen, is_shared;
    } *seen = td_allocate_zeroed(classes + 1, sizeof *seen);
    for (size_t i = 0; i < samples->count; i++) {
        const td_sample_t *sample = &samples->items[i];
        seen[sample->class].is_shared |=
            seen[sample->class].is_seen && seen[sample->class].group != sample->group;
        seen[sample->class].is_seen = true;
        seen[sample->class].group = sample->group;
    }
    size_t kept = 0;
    for (size_t i = 0; i < samples->count; i++) {
        if (seen[samples->items[i].class].is_shared) {
            samples->items[kept++] = samples->items[i];
        }
    }
    samples->count = kept;
    free(seen);
}

/* Fits seconds = the class's work / the group's speed, by solving for each in turn. The speeds
 * start as guesses, and are right only relative to each other. */
static void fit(td_samples_t *samples, size_t classes, double *speeds, bool *is_measured,
                size_t groups)
{
    typedef struct {
        double above, below;
    } td_ratio_t;
    keep_shared_classes(samples, classes);
    for (int iteration = 0; iteration < ITERATIONS && samples->count > 0; iteration++) {
        td_ratio_t *work = td_allocate_zeroed(classes + groups, sizeof *work);
        td_ratio_t *speed = work + classes;
        for (size_t i = 0; i < samples->count; i++) {
            const td_sample_t *sample = &samples->items[i];
            work[sample->class].above += sample->seconds * speeds[sample->group];
            work[sample->class].below += sample->count;
        }
        for (size_t i = 0; i < samples->count; i++) {
            const td_sample_t *sample = &samples->items[i];
            const td_ratio_t *own = &work[sample->class];
            speed[sample->group].above += sample->count * own->above / own->below;
            speed[sample->group].below += sample->seconds;
        }
        for (size_t group = 0; group < groups; group++) {
            is_measured[group] = speed[group].below > 0;
            if (is_measured[group]) {
                speeds[group] = speed[group].above / speed[group].below;
            }
        }
        free(work);
    }
    free(samples->items);
}

static bool is_steady(const td_sum_t *sum)
{
    double mean = sum->seconds / sum->count, allowed = MOST_STEADY_VARIATION * mean;
    return sum->count >= FEWEST_STEADY_TASKS &&
           sum->squares / sum->count - mean * mean <= allowed * allowed;
}

static td_samples_t samples_of(const td_resources_t *resources, const td_tally_t *tally,
                               bool is_by_kind)
{
    td_samples_t samples = {0};
    for (size_t i = 0; i < tally->sums.count; i++) {
        const td_sum_t *sum = &tally->sums.items[i];
        size_t resource = resources->by_container[sum->number];
        if (resource != TD_NO_RESOURCE && (is_by_kind || is_steady(sum))) {
            size_t group = is_by_kind ? resources->list.items[resource].kind : resource;
            TD_ARRAY_PUSH(&samples, (td_sample_t){sum->name, group, sum->count, sum->seconds});
        }
    }
    return samples;
}

static void measure_kinds(td_resources_t *resources, const td_tally_t *tally)
{
    size_t count = resources->kinds.count;
    td_kind_t *kinds = resources->kinds.items;
    double *speeds = td_allocate(count * sizeof *speeds);
    bool *is_measured = td_allocate_zeroed(count, sizeof *is_measured);
    for (size_t i = 0; i < count; i++) {
        speeds[i] = kinds[i].speed;
    }
    td_samples_t samples = samples_of(resources, tally, true);
    fit(&samples, tally->names.count, speeds, is_measured, count);
    /* The first measured kind keeps its guess, which ties the others' guesses to the measures. */
    double scale = 0, lowest = INFINITY;
    for (size_t i = 0; i < count; i++) {
        if (is_measured[i]) {
            scale = scale > 0 ? scale : kinds[i].speed / speeds[i];
            kinds[i].speed = speeds[i] * scale;
            kinds[i].basis = TD_SPEED_MEASURED;
        }
        lowest = fmin(lowest, kinds[i].speed);
    }
    for (size_t i = 0; i < count; i++) {
        kinds[i].speed /= lowest;
    }
    free(speeds);
    free(is_measured);
}

static void apply_given_speeds(td_resources_t *resources, const td_options_t *options)
{
    for (size_t k = 0; k < resources->kinds.count && options->speeds.count > 0; k++) {
        resources->kinds.items[k].speed = 1;
        resources->kinds.items[k].basis = TD_SPEED_GIVEN;
    }
    for (size_t i = 0; i < options->speeds.count; i++) {
        bool is_used = false;
        for (size_t k = 0; k < resources->kinds.count; k++) {
            if (td_kind_matches(&resources->kinds.items[k], options->speeds.items[i].kind)) {
                resources->kinds.items[k].speed = options->speeds.items[i].speed;
                is_used = true;
            }
        }
        if (!is_used) {
            td_fail_for_kind(resources, options->speeds.items[i].kind);
        }
    }
}

static int compare_numbers(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void measure_devices(td_resources_t *resources, const td_tally_t *tally)
{
    size_t count = resources->list.count;
    double *speeds = td_allocate(2 * count * sizeof *speeds), *sorted = speeds + count;
    bool *is_measured = td_allocate_zeroed(count, sizeof *is_measured);
    for (size_t i = 0; i < count; i++) {
        speeds[i] = resources->speeds[i];
    }
    td_samples_t samples = samples_of(resources, tally, false);
    fit(&samples, tally->names.count, speeds, is_measured, count);
    for (size_t k = 0; k < resources->kinds.count; k++) {
        const td_kind_t *kind = &resources->kinds.items[k];
        size_t measured = 0;
        for (size_t i = kind->first; i < kind->first + kind->count; i++) {
            if (is_measured[i]) {
                sorted[measured++] = speeds[i];
            }
        }
        qsort(sorted, measured, sizeof *sorted, compare_numbers);
        for (size_t i = kind->first; i < kind->first + kind->count && measured > 0; i++) {
            double ratio = speeds[i] / sorted[measured / 2];
            if (is_measured[i] && fmax(ratio, 1 / ratio) >= LEAST_DIFFERENCE) {
                resources->speeds[i] *= ratio;
            }
        }
    }
    free(speeds);
    free(is_measured);
}

void td_speeds_estimate(td_resources_t *resources, const td_intake_t *intake)
{
    measure_kinds(resources, &intake->samples);
    apply_given_speeds(resources, intake->options);
    resources->speeds = td_allocate(resources->list.count * sizeof(double));
    for (size_t i = 0; i < resources->list.count; i++) {
        resources->speeds[i] = resources->kinds.items[resources->list.items[i].kind].speed;
    }
    resources->steady_seconds = td_allocate_zeroed(resources->list.count, sizeof(double));
    td_samples_t steady = samples_of(resources, &intake->samples, false);
    for (size_t i = 0; i < steady.count; i++) {
        resources->steady_seconds[steady.items[i].group] += steady.items[i].seconds;
    }
    free(steady.items);
    /* Elsewhere, states of one name need not be equal work. */
    if (td_intake_has_devices(intake) && !intake->trace->is_dump &&
        intake->options->speeds.count == 0) {
        measure_devices(resources, &intake->samples);
    }
}

bool td_speeds_are_known(const td_resources_t *resources)
{
    for (size_t i = 0; i < resources->kinds.count; i++) {
        if (resources->kinds.items[i].basis == TD_SPEED_UNKNOWN) {
            return resources->kinds.count == 1;
        }
    }
    return true;
}
