#include "report/usage.h"

#include "base/text.h"

#include <stdlib.h>

enum { MOST_COLUMNS = TD_MOST_KINDS, MOST_ROWS = 20 };

typedef struct {
    const char *name;
    double count, seconds, by_column[MOST_COLUMNS];
} td_usage_row_t;

static int compare_rows(const void *left, const void *right)
{
    const td_usage_row_t *a = left, *b = right;
    return a->seconds != b->seconds ? (a->seconds < b->seconds) - (a->seconds > b->seconds)
                                    : (a->count < b->count) - (a->count > b->count);
}

static void add_to_row(td_usage_row_t *row, const td_usage_row_t *part)
{
    row->count += part->count;
    row->seconds += part->seconds;
    for (size_t i = 0; i < MOST_COLUMNS; i++) {
        row->by_column[i] += part->by_column[i];
    }
}

static void put_row(FILE *stream, const td_usage_row_t *row, size_t columns)
{
    fputs("{\"name\":", stream);
    td_put_json_text(stream, row->name);
    fprintf(stream, ",\"count\":%.0f,\"seconds\":[", row->count);
    for (size_t i = 0; i < columns; i++) {
        fprintf(stream, "%s%.6g", i > 0 ? "," : "", row->by_column[i]);
    }
    fputs("]}", stream);
}

void td_usage_write(const td_tally_t *tally, const td_resources_t *resources, FILE *stream)
{
    bool is_by_kind = resources != NULL && resources->list.count > MOST_COLUMNS;
    size_t columns = !resources ? 1 : is_by_kind ? resources->kinds.count : resources->list.count;
    size_t count = tally->names.count;
    td_usage_row_t *rows = td_allocate_zeroed(count + 1, sizeof *rows);
    for (size_t i = 0; i < tally->sums.count; i++) {
        const td_sum_t *sum = &tally->sums.items[i];
        size_t resource = resources != NULL ? resources->by_container[sum->number] : 0;
        if (resource != TD_NO_RESOURCE) {
            td_usage_row_t part = {.count = sum->count, .seconds = sum->seconds};
            part.by_column[is_by_kind ? resources->list.items[resource].kind : resource] =
                sum->seconds;
            add_to_row(&rows[sum->name], &part);
            rows[sum->name].name = tally->names.items[sum->name];
        }
    }
    qsort(rows, count, sizeof *rows, compare_rows);
    for (size_t i = MOST_ROWS; i < count && rows[i].count > 0; i++) {
        add_to_row(&rows[MOST_ROWS - 1], &rows[i]);
        rows[MOST_ROWS - 1].name = "(all others)";
    }
    fputs("{\"columns\":[", stream);
    for (size_t i = 0; i < columns && resources != NULL; i++) {
        fputs(i > 0 ? "," : "", stream);
        td_put_json_text(stream, is_by_kind ? resources->kinds.items[i].name
                                            : resources->list.items[i].name);
    }
    fputs("],\"rows\":[", stream);
    for (size_t i = 0; i < count && i < MOST_ROWS && rows[i].count > 0; i++) {
        fputs(i > 0 ? "," : "", stream);
        put_row(stream, &rows[i], columns);
    }
    fputs("]}", stream);
    free(rows);
}
