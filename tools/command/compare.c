/* targetdart compare: what has changed between two runs, for the job and by kernel and rank. */
#include "base/messages.h"
#include "base/output.h"
#include "base/text.h"
#include "commands.h"
#include "report/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { RUNS = 2, MOST_COLUMNS = 3, MOST_ROWS_IN_TEXT = 12, WIDEST_NAME = 72 };

typedef struct {
    char *name;
    const char *place;                 /* or NULL */
    double values[RUNS][MOST_COLUMNS]; /* zeros where a run lacks it */
} row_t;

/* The last column holds seconds, and its change orders the rows. */
typedef struct {
    const char *key, *title;
    size_t column_count;
    td_total_t columns[MOST_COLUMNS];
    TD_ARRAY(row_t *) rows;
    td_names_t by_key;
} table_t;

enum { KERNELS, RANKS, PAIRS, TABLES };

/* ---- Gathering ---- */

static double *values_of(table_t *table, size_t run, const char *name, const char *place)
{
    char *key = td_format("%zu %s%s", strlen(name), name, place != NULL ? place : "");
    row_t *row = td_names_find(&table->by_key, key);
    if (row == NULL) {
        row = td_allocate(sizeof *row);
        *row = (row_t){.name = td_format("%s", name), .place = place};
        td_names_put(&table->by_key, key, row);
        TD_ARRAY_PUSH(&table->rows, row);
    }
    free(key);
    return row->values[run];
}

/* The length of "solve (wave.c:", or 0 for a name that has no line. */
static size_t stem_of(const char *name)
{
    const char *colon = strrchr(name, ':');
    return colon != NULL && colon[1] >= '0' && colon[1] <= '9' ? (size_t)(colon + 1 - name) : 0;
}

static int compare_names(const void *left, const void *right)
{
    return strverscmp(((const td_kernel_use_t *)left)->name,
                      ((const td_kernel_use_t *)right)->name);
}

/* The kernels of a function in a file, which lie together, in the order of their lines. */
typedef struct {
    td_kernel_use_t *first;
    size_t count;
} family_t;

static void find_families(td_kernels_t *kernels, td_names_t *families)
{
    qsort(kernels->items, kernels->count, sizeof *kernels->items, compare_names);
    for (size_t i = 0; i < kernels->count; i++) {
        const char *name = kernels->items[i].name;
        char *stem = td_format("%.*s", (int)stem_of(name), name);
        family_t *family = td_names_find(families, stem);
        if (family == NULL && stem[0] != '\0') {
            family = td_allocate(sizeof *family);
            *family = (family_t){&kernels->items[i], 1};
            td_names_put(families, stem, family);
        } else if (family != NULL && family->first + family->count == &kernels->items[i]) {
            family->count++;
        }
        free(stem);
    }
}

/* An edit shifts lines. If a function has as many kernels as before, they are taken to be the same
 * ones, and get their names from the second run. */
static void follow_edits(td_kernels_t *kernels)
{
    td_names_t families[RUNS] = {0};
    find_families(&kernels[0], &families[0]);
    find_families(&kernels[1], &families[1]);
    for (size_t i = 0; i < kernels[0].count; i++) {
        td_kernel_use_t *kernel = &kernels[0].items[i];
        char *stem = td_format("%.*s", (int)stem_of(kernel->name), kernel->name);
        const family_t *before = td_names_find(&families[0], stem);
        const family_t *after = td_names_find(&families[1], stem);
        if (after != NULL && before->count == after->count &&
            kernel < before->first + before->count) {
            kernel->name = after->first[kernel - before->first].name;
        }
        free(stem);
    }
    td_names_clear(&families[0], free);
    td_names_clear(&families[1], free);
}

static void add_kernels(table_t *tables, size_t run, const td_kernels_t *kernels)
{
    for (size_t i = 0; i < kernels->count; i++) {
        const td_kernel_use_t *kernel = &kernels->items[i];
        memcpy(values_of(&tables[KERNELS], run, kernel->name, NULL),
               (double[]){kernel->tasks, kernel->moved_tasks, kernel->seconds}, 3 * sizeof(double));
        for (size_t at = 0; at < kernel->places.count; at++) {
            const td_place_use_t *place = &kernel->places.items[at];
            memcpy(values_of(&tables[PAIRS], run, kernel->name, place->name),
                   (double[]){place->tasks, place->seconds}, 2 * sizeof(double));
        }
    }
}

static void add_ranks(table_t *table, size_t run, const td_report_t *report)
{
    for (size_t rank = 0; rank < report->job.ranks.count; rank++) {
        char *name = td_format("rank %zu", rank);
        const double *times = report->times[rank].of;
        memcpy(values_of(table, run, name, NULL),
               (double[]){report->account.ranks[rank].run_tasks, times[TD_USEFUL],
                          times[TD_LOAD_AFTER]},
               3 * sizeof(double));
        free(name);
    }
}

static void add_resources(table_t *table, size_t run, const td_report_t *report)
{
    for (size_t i = 0; i < report->resources.list.count; i++) {
        *values_of(table, run, report->resources.list.items[i].name, NULL) += report->totals[i];
    }
}

static int compare_changes(const void *left, const void *right, void *table)
{
    const row_t *a = *(row_t *const *)left, *b = *(row_t *const *)right;
    size_t last = ((const table_t *)table)->column_count - 1;
    double x = fabs(a->values[1][last] - a->values[0][last]);
    double y = fabs(b->values[1][last] - b->values[0][last]);
    int order = x != y ? (x < y) - (x > y) : strverscmp(a->name, b->name);
    return order != 0 || a->place == NULL ? order : strverscmp(a->place, b->place);
}

static void fill_tables(table_t *tables, const td_report_t *reports)
{
    const td_total_t tasks = {"tasks", TD_UNIT_COUNT, 0}, seconds = {"seconds", TD_UNIT_SECONDS, 0};
    const td_total_t moved = {"moved_tasks", TD_UNIT_COUNT, 0};
    const td_total_t useful = {"useful_seconds", TD_UNIT_SECONDS, 0};
    const td_total_t load = {"load_seconds", TD_UNIT_SECONDS, 0};
    bool has_ranks = td_report_knows_tasks(&reports[0]) && td_report_knows_tasks(&reports[1]);
    tables[KERNELS] = (table_t){"kernels", "kernel", 3, .columns = {tasks, moved, seconds}};
    tables[RANKS] = has_ranks ? (table_t){"ranks", "rank", 3, .columns = {tasks, useful, load}}
                              : (table_t){"resources", "resource", 1, .columns = {load}};
    tables[PAIRS] = (table_t){"kernel_places", has_ranks ? "kernel on rank" : "kernel on resource",
                              2, .columns = {tasks, seconds}};
    td_kernels_t kernels[RUNS] = {td_kernels_of(&reports[0]), td_kernels_of(&reports[1])};
    if (has_ranks) {
        follow_edits(kernels);
    }
    for (size_t run = 0; run < RUNS; run++) {
        add_kernels(tables, run, &kernels[run]);
        (has_ranks ? add_ranks : add_resources)(&tables[RANKS], run, &reports[run]);
        td_kernels_free(&kernels[run]);
    }
    for (table_t *table = tables; table < tables + TABLES; table++) {
        if (table->rows.count > 0) {
            qsort_r((void *)table->rows.items, table->rows.count, sizeof(row_t *), compare_changes,
                    table);
        }
    }
}

/* ---- Text ---- */

static td_phrase_t say(td_unit_t unit, double value, bool is_change, int decimals_of_seconds)
{
    td_phrase_t phrase = {"-"};
    int decimals = unit == TD_UNIT_SECONDS ? decimals_of_seconds : unit == TD_UNIT_FRACTION;
    double scale = pow(10, decimals);
    value = round((unit == TD_UNIT_FRACTION ? 100 : 1) * value * scale) / scale;
    const char *sign = value < 0 ? "-" : is_change && value > 0 ? "+" : "";
    if (!isnan(value) && unit == TD_UNIT_BYTES) {
        snprintf(phrase.text, sizeof phrase.text, "%s%.40s", sign, td_say_bytes(fabs(value)).text);
    } else if (!isnan(value)) {
        snprintf(phrase.text, sizeof phrase.text, "%s%.*f%s", sign, decimals, fabs(value),
                 unit == TD_UNIT_FRACTION && !is_change ? "%" : "");
    }
    return phrase;
}

static void put_totals_as_text(const td_report_t *reports, int decimals, FILE *stream)
{
    for (size_t run = 0; run < RUNS; run++) {
        const char *policy = reports[run].job.policy;
        char *line = td_format("%c: %s%s%s", "AB"[run], reports[run].trace.name,
                               policy != NULL ? ", TD_POLICY=" : "", policy != NULL ? policy : "");
        fprintf(stream, "%s\n", td_make_printable(line));
        free(line);
    }
    fprintf(stream, "\n%-32s %11s %11s %11s\n", "job", "A", "B", "change");
    td_totals_t before = td_report_totals(&reports[0]), after = td_report_totals(&reports[1]);
    for (size_t i = 0; i < TD_TOTALS; i++) {
        td_unit_t unit = before.items[i].unit;
        double a = before.items[i].value, b = after.items[i].value;
        if (!isnan(a) || !isnan(b)) {
            fprintf(stream, "%-32s %11s %11s %11s\n", before.items[i].key,
                    say(unit, a, false, decimals).text, say(unit, b, false, decimals).text,
                    say(unit, b - a, true, decimals).text);
        }
    }
}

static char *name_row(const row_t *row)
{
    return td_make_printable(row->place != NULL ? td_format("%s on %s", row->name, row->place)
                                                : td_format("%s", row->name));
}

static void put_table_as_text(const table_t *table, int decimals, FILE *stream)
{
    size_t count = table->rows.count < MOST_ROWS_IN_TEXT ? table->rows.count : MOST_ROWS_IN_TEXT;
    int width = 32;
    for (size_t i = 0; i < count; i++) {
        char *name = name_row(table->rows.items[i]);
        width = (int)fmax(width, fmin(WIDEST_NAME, (double)strlen(name)));
        free(name);
    }
    fprintf(stream, "\n%-*s", width, table->title);
    for (size_t column = 0; column < table->column_count; column++) {
        fprintf(stream, " %17s", table->columns[column].key);
    }
    fprintf(stream, " %9s\n", "change");
    for (size_t i = 0; i < count; i++) {
        const row_t *row = table->rows.items[i];
        char *name = name_row(row);
        fprintf(stream, "%-*s", width, name);
        double change = 0;
        for (size_t column = 0; column < table->column_count; column++) {
            td_unit_t unit = table->columns[column].unit;
            char *pair =
                td_format("%s -> %s", say(unit, row->values[0][column], false, decimals).text,
                          say(unit, row->values[1][column], false, decimals).text);
            fprintf(stream, " %17s", pair);
            change = row->values[1][column] - row->values[0][column];
            free(pair);
        }
        fprintf(stream, " %9s\n", say(TD_UNIT_SECONDS, change, true, decimals).text);
        free(name);
    }
    if (count < table->rows.count) {
        fprintf(stream, "and %zu more with smaller changes; --json lists all\n",
                table->rows.count - count);
    }
}

static void put_text(const td_report_t *reports, const table_t *tables, FILE *stream)
{
    int decimals = fmax(reports[0].table.seconds, reports[1].table.seconds) < 0.1 ? 5 : 3;
    put_totals_as_text(reports, decimals, stream);
    for (size_t i = 0; i < TABLES; i++) {
        put_table_as_text(&tables[i], decimals, stream);
    }
}

/* ---- JSON ---- */

static void put_change(FILE *stream, const char *gap, const char *key, double a, double b)
{
    const char *const parts[] = {"{\"a\": ", ", \"b\": ", ", \"change\": "};
    const double values[] = {a, b, b - a};
    fprintf(stream, "%s\"%s\": ", gap, key);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        fputs(parts[i], stream);
        td_put_json_figure(stream, values[i]);
    }
    putc('}', stream);
}

static void put_table_as_json(const table_t *table, FILE *stream)
{
    fprintf(stream, ",\n  \"%s\": [", table->key);
    for (size_t i = 0; i < table->rows.count; i++) {
        const row_t *row = table->rows.items[i];
        fprintf(stream, "%s\n    {\"name\": ", i > 0 ? "," : "");
        td_put_json_text(stream, row->name);
        if (row->place != NULL) {
            fputs(", \"place\": ", stream);
            td_put_json_text(stream, row->place);
        }
        for (size_t column = 0; column < table->column_count; column++) {
            put_change(stream, ", ", table->columns[column].key, row->values[0][column],
                       row->values[1][column]);
        }
        putc('}', stream);
    }
    fputs("\n  ]", stream);
}

static void put_json(const td_report_t *reports, const table_t *tables, FILE *stream)
{
    for (size_t run = 0; run < RUNS; run++) {
        fputs(run == 0 ? "{\n  \"a\": " : ",\n  \"b\": ", stream);
        td_put_json_text(stream, reports[run].trace.name);
    }
    td_totals_t before = td_report_totals(&reports[0]), after = td_report_totals(&reports[1]);
    for (size_t i = 0; i < TD_TOTALS; i++) {
        put_change(stream, ",\n  ", before.items[i].key, before.items[i].value,
                   after.items[i].value);
    }
    for (size_t i = 0; i < TABLES; i++) {
        put_table_as_json(&tables[i], stream);
    }
    fputs("\n}\n", stream);
}

static void free_row(void *row)
{
    free(((row_t *)row)->name);
    free(row);
}

int td_command_compare(int argc, char **argv)
{
    td_options_t options = td_options_parse(TD_FOR_COMPARE, argc, argv);
    td_output_spare(options.output, options.other_trace);
    FILE *stream = td_output_open(options.output, options.trace);
    td_report_t reports[RUNS] = {{.options = options}, {.options = options}};
    reports[1].options.trace = options.other_trace;
    td_report_gather(&reports[0]);
    td_report_gather(&reports[1]);
    table_t tables[TABLES];
    fill_tables(tables, reports);
    (options.prints_json ? put_json : put_text)(reports, tables, stream);
    for (table_t *table = tables; table < tables + TABLES; table++) {
        td_names_clear(&table->by_key, free_row);
        free((void *)table->rows.items);
    }
    td_output_finish(stream);
    td_report_free(&reports[0]);
    td_report_free(&reports[1]);
    td_options_free(&options);
    return EXIT_SUCCESS;
}
