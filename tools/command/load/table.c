#include "load/table.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_STEPS = 100 };

double td_table_choose_step(const td_intake_t *intake, const td_resources_t *resources)
{
    double seconds = (double)(resources->end - resources->start);
    if (intake->options->step > 0) {
        td_intake_check_size(intake, seconds, resources->list.count);
        return intake->options->step;
    }
    double steps = fmin(USUAL_STEPS, intake->limits.cells / (double)resources->list.count);
    double least = fmax(seconds / fmax(1, floor(steps)) * (1 - 1e-12), 1e-15);
    double decade = pow(10, floor(log10(least)));
    return decade * (least <= decade ? 1 : least <= 2 * decade ? 2 : least <= 5 * decade ? 5 : 10);
}

double td_table_time(const td_table_t *table, size_t step)
{
    return step < table->steps ? (double)step * table->step : table->seconds;
}

static void add_load(td_table_t *table, size_t resource, double from, double to, double share)
{
    if (to <= from) {
        return;
    }
    double first = fmin(fmax(0, from / table->step), (double)(table->steps - 1));
    for (size_t step = (size_t)first; step < table->steps; step++) {
        double start = td_table_time(table, step), end = td_table_time(table, step + 1);
        double seconds = (to < end ? to : end) - (from > start ? from : start);
        if (seconds > 0) {
            table->loads[step * table->resources + resource] += share * seconds;
        }
        if (to <= end) {
            break;
        }
    }
}

/* One resource's spans, as they come in the order of their starts. All before `settled` is in the
 * table or discarded. From there to `kept_until` is load, unless a later span discards it. */
typedef struct {
    double settled, kept_until;
} td_sweep_t;

static void settle(td_table_t *table, size_t resource, td_sweep_t *sweep, double time)
{
    add_load(table, resource, sweep->settled, time < sweep->kept_until ? time : sweep->kept_until,
             1);
    sweep->settled = time > sweep->settled ? time : sweep->settled;
}

static void add_span(td_table_t *table, size_t resource, td_sweep_t *sweep, td_record_t span)
{
    if (span.tag == TD_SPAN_SHARE) {
        add_load(table, resource, span.time, span.end, span.amount);
    } else if (span.tag == TD_SPAN_DISCARDED) {
        settle(table, resource, sweep, span.time);
        sweep->settled = fmax(sweep->settled, span.end);
    } else {
        if (span.time > sweep->kept_until) {
            settle(table, resource, sweep, span.time);
        }
        sweep->kept_until = fmax(sweep->kept_until, span.end);
    }
}

/* A CPU's tasks may overlap for a moment with all of its threads each. */
static void trim_loads(td_table_t *table)
{
    for (size_t step = 0; step < table->steps; step++) {
        double most = td_table_time(table, step + 1) - td_table_time(table, step);
        double *loads = &table->loads[step * table->resources];
        for (size_t i = 0; i < table->resources; i++) {
            loads[i] = loads[i] <= table->noise ? 0 : loads[i] < most ? loads[i] : most;
        }
    }
}

td_table_t td_table_fill(td_intake_t *intake, const td_resources_t *resources, double step)
{
    td_table_t table = {.start = resources->start,
                        .seconds = (double)(resources->end - resources->start),
                        .step = step,
                        .resources = resources->list.count};
    table.noise = 64 * DBL_EPSILON * table.seconds +
                  (double)(16 * LDBL_EPSILON * fmaxl(fabsl(resources->start), resources->end));
    table.steps = (size_t)fmax(1, ceil((table.seconds - table.noise) / step));
    table.loads = td_allocate_zeroed(table.steps * table.resources, sizeof(double));

    td_sweep_t *sweeps = td_allocate(table.resources * sizeof *sweeps);
    for (size_t i = 0; i < table.resources; i++) {
        const td_container_t *container = resources->list.items[i].container;
        sweeps[i] = td_selection_keeps_all_time(&intake->selection)
                        ? (td_sweep_t){(double)(container->start - table.start),
                                       (double)(container->end - table.start)}
                        : (td_sweep_t){0, 0};
    }
    double offset = (double)(intake->epoch - table.start);
    for (td_record_t span; td_sorter_take(&intake->spans, &span);) {
        size_t resource = resources->by_container[span.key];
        span.time += offset;
        span.end += offset;
        if (resource != TD_NO_RESOURCE) {
            add_span(&table, resource, &sweeps[resource], span);
        }
    }
    for (size_t i = 0; i < table.resources; i++) {
        settle(&table, i, &sweeps[i], table.seconds);
    }
    free(sweeps);
    trim_loads(&table);
    return table;
}

void td_table_sum(const td_table_t *table, size_t first, size_t count, double *loads)
{
    memset(loads, 0, table->resources * sizeof *loads);
    for (size_t step = first; step < table->steps && step - first < count; step++) {
        for (size_t i = 0; i < table->resources; i++) {
            loads[i] += table->loads[step * table->resources + i];
        }
    }
}
