#include "base/text.h"
#include "load/speeds.h"
#include "report/report.h"
#include "report/usage.h"

#include <math.h>
#include <stdlib.h>

enum { DIGITS = 5 };

/* A set of resources whose metrics the page can show. */
typedef struct {
    const char *name;
    size_t first, count;
    const double *speeds;
} td_view_t;

static const char *comma(size_t index)
{
    return index > 0 ? "," : "";
}

static void put_numbers(FILE *stream, const double *numbers, size_t count, int digits)
{
    putc('[', stream);
    for (size_t i = 0; i < count; i++) {
        fputs(comma(i), stream);
        td_put_json_number(stream, numbers[i], digits);
    }
    putc(']', stream);
}

static void put_metrics(FILE *stream, td_metrics_t metrics)
{
    double values[] = {metrics.percent_imbalance, metrics.imbalance_percentage,
                       metrics.imbalance_time,    metrics.deviation,
                       metrics.skewness,          metrics.kurtosis};
    put_numbers(stream, values, sizeof values / sizeof *values, DIGITS);
}

/* Each load is three digits of base 64, as a fraction of the longest step. */
static void put_cells(FILE *stream, const td_table_t *table)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    enum { FULL = (1 << 18) - 1 };
    fputs(",\n\"cells\":\"", stream);
    for (size_t i = 0; i < table->steps * table->resources; i++) {
        long level = lround(fmin(1, table->loads[i] / fmin(table->step, table->seconds)) * FULL);
        for (int shift = 12; shift >= 0; shift -= 6) {
            putc_unlocked(digits[level >> shift & 63], stream);
        }
    }
    putc('"', stream);
}

static void put_view(FILE *stream, const td_report_t *report, td_view_t view)
{
    const td_table_t *table = &report->table;
    double *loads = td_allocate(table->resources * sizeof *loads);
    fputs("\n{\"name\":", stream);
    td_put_json_text(stream, view.name);
    fprintf(stream, ",\"first\":%zu,\"count\":%zu,\"isWeighted\":%s,\"curves\":[", view.first,
            view.count, view.speeds != NULL ? "true" : "false");
    for (size_t i = 0; i < report->factor_count; i++) {
        size_t factor = report->factors[i];
        fprintf(stream, "%s{\"scales\":", comma(i));
        put_metrics(stream, td_metrics_severity_scales(view.speeds, view.count,
                                                       table->step * (double)factor));
        fputs(",\"steps\":[", stream);
        for (size_t step = 0; step < table->steps; step += factor) {
            td_table_sum(table, step, factor, loads);
            fputs(comma(step), stream);
            put_metrics(stream, td_metrics_weighted(loads + view.first, view.speeds, view.count,
                                                    table->noise * (double)factor));
        }
        fputs("]}", stream);
    }
    fputs("]}", stream);
    free(loads);
}

/* The first is shown first. */
static void put_views(FILE *stream, const td_report_t *report)
{
    const td_resources_t *resources = &report->resources;
    size_t kinds = resources->kinds.count, count = resources->list.count;
    td_view_t weighted = {"All, weighted by speed", 0, count, resources->speeds};
    bool can_weigh = td_speeds_are_known(resources) && (kinds > 1 || report->trace.is_own);
    TD_ARRAY(td_view_t) views = {0};
    if (can_weigh && kinds > 1) {
        TD_ARRAY_PUSH(&views, weighted);
    }
    TD_ARRAY_PUSH(&views, (td_view_t){kinds > 1 ? "All, as if equal" : "All", 0, count, NULL});
    if (can_weigh && kinds == 1) {
        TD_ARRAY_PUSH(&views, weighted);
    }
    for (size_t k = 0; k < kinds && kinds > 1; k++) {
        const td_kind_t *kind = &resources->kinds.items[k];
        TD_ARRAY_PUSH(&views, (td_view_t){kind->name, kind->first, kind->count, NULL});
    }
    fputs(",\n\"views\":[", stream);
    for (size_t i = 0; i < views.count; i++) {
        fputs(comma(i), stream);
        put_view(stream, report, views.items[i]);
    }
    putc(']', stream);
    free(views.items);
}

static void put_resources(FILE *stream, const td_report_t *report)
{
    static const char *const bases[] = {[TD_SPEED_UNKNOWN] = "unknown",
                                        [TD_SPEED_GUESSED] = "guessed",
                                        [TD_SPEED_MEASURED] = "measured",
                                        [TD_SPEED_GIVEN] = "given"};
    const td_resources_t *resources = &report->resources;
    fputs(",\n\"resources\":[", stream);
    for (size_t i = 0; i < resources->list.count; i++) {
        fprintf(stream, "%s{\"kind\":%zu,\"speed\":%.4g,\"load\":%.6g,\"name\":", comma(i),
                resources->list.items[i].kind, resources->speeds[i], report->totals[i]);
        td_put_json_text(stream, resources->list.items[i].name);
        putc('}', stream);
    }
    fputs("],\n\"kinds\":[", stream);
    for (size_t k = 0; k < resources->kinds.count; k++) {
        const td_kind_t *kind = &resources->kinds.items[k];
        fprintf(stream, "%s{\"count\":%zu,\"speed\":%.4g,\"basis\":\"%s\",\"name\":", comma(k),
                kind->count, kind->speed, bases[kind->basis]);
        td_put_json_text(stream, kind->name);
        putc('}', stream);
    }
    putc(']', stream);
}

static void put_job(FILE *stream, const td_report_t *report)
{
    const td_account_t *account = &report->account;
    fprintf(stream, "{\"tasks\":%.0f,\"movedTasks\":%.0f,\"policy\":", account->tasks,
            account->moved_tasks);
    td_put_json_text(stream, report->job.policy != NULL ? report->job.policy : "");
    fputs(",\"budget\":", stream);
    double budget[] = {account->work, account->imbalance, account->waiting, account->outside};
    put_numbers(stream, budget, sizeof budget / sizeof *budget, DIGITS);
    fprintf(stream, ",\"elapsed\":%.9g,\"imbalances\":[\"%s\",\"%s\"]", report->figures.elapsed,
            td_say_figure(report->figures.of[TD_IMBALANCE_BEFORE]).text,
            td_say_figure(report->figures.of[TD_IMBALANCE_AFTER]).text);
    fputs(",\"phases\":", stream);
    put_numbers(stream, report->job.phases.items, report->job.phases.count, 9);
    fputs(",\"ranks\":[", stream);
    for (size_t i = 0; i < report->job.ranks.count; i++) {
        const td_rank_account_t *rank = &account->ranks[i];
        fprintf(stream, "%s{\"created\":%.6g,\"run\":%.6g,\"createdTasks\":%.0f,\"runTasks\":%.0f}",
                comma(i), report->times[i].of[TD_LOAD_BEFORE], report->times[i].of[TD_LOAD_AFTER],
                rank->created_tasks, rank->run_tasks);
    }
    fputs("],\"calls\":", stream);
    td_usage_write(&report->calls, NULL, stream);
    fputs(",\n\"timeline\":", stream);
    td_tasks_write(&report->tasks, (double)report->table.start, stream);
    putc('}', stream);
}

void td_report_write_data(td_report_t *report, FILE *stream)
{
    const td_table_t *table = &report->table;
    fprintf(stream,
            "{\"isOwn\":%s,\"hasDevices\":%s,\"start\":%.15Lg,\"seconds\":%.15g,\"step\":%.15g,"
            "\"steps\":%zu,\"factor\":%zu,\"factors\":[",
            report->trace.is_own ? "true" : "false",
            td_intake_has_devices(&report->intake) ? "true" : "false", table->start, table->seconds,
            table->step, table->steps, report->factor);
    for (size_t i = 0; i < report->factor_count; i++) {
        fprintf(stream, "%s%zu", comma(i), report->factors[i]);
    }
    putc(']', stream);
    put_resources(stream, report);
    put_cells(stream, table);
    put_views(stream, report);
    fputs(",\n\"usage\":", stream);
    td_usage_write(&report->usage, &report->resources, stream);
    fputs(",\n\"routes\":", stream);
    td_routes_write(&report->routes, &report->trace, stream);
    fputs(",\n\"job\":", stream);
    if (td_report_knows_tasks(report)) {
        put_job(stream, report);
    } else {
        fputs("null", stream);
    }
    putc('}', stream);
}
