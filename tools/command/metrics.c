/* targetdart metrics: prints the six metrics, or the loads, of each step. */
#include "base/messages.h"
#include "base/output.h"
#include "base/text.h"
#include "commands.h"
#include "load/speeds.h"
#include "load/table.h"
#include "reader/read.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { METRICS = 6, DIGITS = 10 };

static const td_limits_t limits = {.steps = 1e6, .cells = 1e8, .advice = ""};
static const char *const metric_names[METRICS] = {
    "percent_imbalance", "imbalance_percentage", "imbalance_time", "std", "skewness", "kurtosis"};

typedef struct {
    FILE *stream;
    const td_options_t *options;
    const td_resources_t *resources;
    const td_table_t *table;
    size_t count;    /* the resources that --kind leaves */
    size_t *members; /* their indices */
    double *speeds;  /* NULL unless weighted */
    double *loads;
} td_printer_t;

static void choose_members(td_printer_t *printer)
{
    const td_resources_t *resources = printer->resources;
    const char *pattern = printer->options->kind;
    printer->members = td_allocate(resources->list.count * sizeof(size_t));
    printer->loads = td_allocate(resources->list.count * sizeof(double));
    if (printer->options->weighs) {
        printer->speeds = td_allocate(resources->list.count * sizeof(double));
    }
    size_t kinds = 0;
    for (size_t k = 0; k < resources->kinds.count; k++) {
        const td_kind_t *kind = &resources->kinds.items[k];
        bool is_chosen = pattern == NULL || td_kind_matches(kind, pattern);
        kinds += is_chosen;
        for (size_t i = kind->first; is_chosen && i < kind->first + kind->count; i++) {
            if (printer->speeds != NULL) {
                printer->speeds[printer->count] = resources->speeds[i];
            }
            printer->members[printer->count++] = i;
        }
    }
    if (kinds == 0) {
        td_fail_for_kind(resources, pattern);
    }
    if (printer->options->weighs && kinds > 1 && !td_speeds_are_known(resources)) {
        td_fail("no kept state ran on each kind of resource, so their speeds are unknown; give "
                "--speed KIND=X");
    }
}

/* To a millionth of a step or to the nanosecond, without the rounding errors of binary numbers. */
static void print_time(const td_printer_t *printer, size_t step)
{
    const td_table_t *table = printer->table;
    int decimals = (int)fmin(fmax(9, 6 - log10(table->step)), 21);
    char text[64];
    int length =
        snprintf(text, sizeof text, "%.*Lf", decimals, table->start + td_table_time(table, step));
    while (text[length - 1] == '0') {
        length--;
    }
    fwrite(text, 1, (size_t)length - (text[length - 1] == '.'), printer->stream);
}

static void print_number(const td_printer_t *printer, double number)
{
    if (isnan(number) && !printer->options->prints_json) {
        fputs("nan", printer->stream);
    } else {
        td_put_json_number(printer->stream, number, DIGITS);
    }
}

static void print_key(const td_printer_t *printer, const char *name)
{
    fprintf(printer->stream, printer->options->prints_json ? ", \"%s\": " : ",", name);
}

static void print_metrics(const td_printer_t *printer)
{
    td_metrics_t metrics =
        td_metrics_weighted(printer->loads, printer->speeds, printer->count, printer->table->noise);
    if (printer->options->normalises) {
        metrics =
            td_metrics_normalised(metrics, printer->speeds, printer->count, printer->table->step);
    }
    /* Symmetric loads would otherwise show a skewness of 1e-16. */
    double values[METRICS] = {metrics.percent_imbalance,
                              metrics.imbalance_percentage,
                              metrics.imbalance_time,
                              metrics.deviation,
                              fabs(metrics.skewness) < 1e-9 ? 0 : metrics.skewness,
                              metrics.kurtosis};
    for (size_t i = 0; i < METRICS; i++) {
        print_key(printer, metric_names[i]);
        print_number(printer, values[i]);
    }
}

static void print_loads(const td_printer_t *printer)
{
    bool is_json = printer->options->prints_json;
    double divisor = printer->options->normalises ? printer->table->step : 1;
    fputs(is_json ? ", \"loads\": [" : ",", printer->stream);
    for (size_t i = 0; i < printer->count; i++) {
        fputs(i > 0 ? "," : "", printer->stream);
        print_number(printer, printer->loads[i] / divisor);
    }
    fputs(is_json ? "]" : "", printer->stream);
}

static void print_step(const td_printer_t *printer, size_t step)
{
    const td_table_t *table = printer->table;
    bool is_json = printer->options->prints_json;
    for (size_t i = 0; i < printer->count; i++) {
        printer->loads[i] = table->loads[step * table->resources + printer->members[i]];
    }
    fprintf(printer->stream, is_json ? "  {\"step\": %zu" : "%zu", step);
    print_key(printer, "start");
    print_time(printer, step);
    print_key(printer, "end");
    print_time(printer, step + 1);
    (printer->options->prints_loads ? print_loads : print_metrics)(printer);
    fputs(!is_json ? "\n" : step + 1 < table->steps ? "},\n" : "}\n]}\n", printer->stream);
}

static void print_csv_head(const td_printer_t *printer)
{
    bool has_loads = printer->options->prints_loads;
    fputs("step,start,end", printer->stream);
    for (size_t i = 0; i < (has_loads ? printer->count : METRICS); i++) {
        putc(',', printer->stream);
        if (has_loads) {
            td_put_csv_text(printer->stream,
                            printer->resources->list.items[printer->members[i]].name);
        } else {
            fputs(metric_names[i], printer->stream);
        }
    }
    putc('\n', printer->stream);
}

static void print_json_head(const td_printer_t *printer)
{
    FILE *stream = printer->stream;
    fprintf(stream, "{\"step_seconds\": %.15g, \"normalised\": %s, \"resources\": [\n",
            printer->table->step, printer->options->normalises ? "true" : "false");
    for (size_t i = 0; i < printer->count; i++) {
        const td_resource_t *resource = &printer->resources->list.items[printer->members[i]];
        fputs("  {\"name\": ", stream);
        td_put_json_text(stream, resource->name);
        fputs(", \"kind\": ", stream);
        td_put_json_text(stream, resource->kind_name);
        if (printer->speeds != NULL) {
            fprintf(stream, ", \"speed\": %.4g", printer->speeds[i]);
        }
        fputs(i + 1 < printer->count ? "},\n" : "}\n", stream);
    }
    fputs("], \"steps\": [\n", stream);
}

int td_command_metrics(int argc, char **argv)
{
    td_options_t options = td_options_parse(TD_FOR_METRICS, argc, argv);
    options.weighs |= options.speeds.count > 0;
    FILE *stream = td_output_open(options.output, options.trace);
    td_trace_t trace;
    td_intake_t intake;
    td_intake_start(&intake, &trace, &options, limits);
    td_trace_read(&trace, options.trace);
    td_resources_t resources = td_resources_find(&intake);
    td_speeds_estimate(&resources, &intake);

    td_printer_t printer = {.stream = stream, .options = &options, .resources = &resources};
    choose_members(&printer);
    td_table_t table =
        td_table_fill(&intake, &resources, td_table_choose_step(&intake, &resources));
    printer.table = &table;
    (options.prints_json ? print_json_head : print_csv_head)(&printer);
    for (size_t step = 0; step < table.steps; step++) {
        print_step(&printer, step);
    }
    td_output_finish(stream);

    free(printer.members);
    free(printer.speeds);
    free(printer.loads);
    free(table.loads);
    td_resources_free(&resources);
    td_intake_free(&intake);
    td_trace_free(&trace);
    td_options_free(&options);
    return EXIT_SUCCESS;
}
