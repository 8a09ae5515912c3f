#include "table.h"

#include "base/messages.h"
#include "base/text.h"
#include "files.h"
#include "quoting.h"
#include "ranks.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define HEADER                                                                                     \
    "line,instance,status,signal,seconds,device,output,stdout_bytes,stderr_bytes,arguments"
#define DRAFT_NAME "." TD_TABLE_NAME ".new"

enum { LINE, ORDINAL, STATUS, SIGNAL, SECONDS, DEVICE, OUTPUT, OUT_SIZE, ERR_SIZE, PLAIN_CELLS };

void td_table_arguments(const td_instance_t *instance, td_bytes_t *text)
{
    td_bytes_clear(text);
    td_quote_words(&instance->words, text);
    /* As td_put_csv_text() would, so that the text is the same when it is read back. */
    if (text->size > 0 && strchr("=+-@", text->data[0]) != NULL) {
        td_bytes_extend(text, 1);
        memmove(text->data + 1, text->data, text->size - 1);
        text->data[0] = '\'';
    }
}

void td_table_put_row(FILE *stream, const td_row_t *row)
{
    fprintf(stream, "%u,%u,%d,%d,%.6f,%s,%s.out,%" PRIu64 ",%" PRIu64 ",", row->line, row->ordinal,
            row->status, row->signal, row->seconds, row->device, row->name, row->size[TD_STDOUT],
            row->size[TD_STDERR]);
    td_put_csv_text(stream, row->arguments);
    putc('\n', stream);
}

static char *unquoted(const char *cell)
{
    char *text = td_allocate(strlen(cell) + 1), *end = text;
    bool has_quotes = *cell == '"';
    for (cell += has_quotes; *cell != '\0'; cell++) {
        if (has_quotes && *cell == '"' && cell[1] != '"') {
            break;
        }
        cell += has_quotes && *cell == '"';
        *end++ = *cell;
    }
    *end = '\0';
    return text;
}

static bool parse_row(char *line, td_row_t *row)
{
    char *cells[PLAIN_CELLS];
    double numbers[PLAIN_CELLS] = {0};
    for (int i = 0; i < PLAIN_CELLS; i++) {
        char *end = NULL;
        cells[i] = strsep(&line, ",");
        if (line == NULL) {
            return false;
        }
        if (i != DEVICE && i != OUTPUT) {
            numbers[i] = strtod(cells[i], &end);
            double most = i <= SIGNAL ? INT32_MAX : (double)INT64_MAX;
            if (end == cells[i] || *end != '\0' || !(numbers[i] >= 0 && numbers[i] <= most)) {
                return false;
            }
        }
    }
    size_t length = strspn(cells[OUTPUT], "0123456789-");
    if (length >= sizeof row->name || strcmp(cells[OUTPUT] + length, ".out") != 0) {
        return false;
    }
    *row = (td_row_t){.line = (uint32_t)numbers[LINE],
                      .ordinal = (uint32_t)numbers[ORDINAL],
                      .status = (int)numbers[STATUS],
                      .signal = (int)numbers[SIGNAL],
                      .seconds = numbers[SECONDS],
                      .size = {(uint64_t)numbers[OUT_SIZE], (uint64_t)numbers[ERR_SIZE]},
                      .arguments = unquoted(line)};
    memcpy(row->name, cells[OUTPUT], length);
    snprintf(row->device, sizeof row->device, "%s", cells[DEVICE]);
    return true;
}

/* A spreadsheet may have saved it with CRLF and a BOM. */
static td_rows_t parse(td_bytes_t *text, const char *path_of_folder)
{
    td_rows_t rows = {0};
    char *line = text->data + (strncmp(text->data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    for (size_t number = 1;; number++) {
        char *end = memchr(line, '\n', text->data + text->size - line);
        if (end == NULL && number > 1) {
            return rows;
        }
        td_row_t row = {0};
        if (end != NULL) {
            *(end > line && end[-1] == '\r' ? end - 1 : end) = '\0';
        }
        if (end == NULL ||
            (number == 1 ? strcmp(line, HEADER) != 0 : *line != '\0' && !parse_row(line, &row))) {
            td_fail_usage("%s/" TD_TABLE_NAME ", line %zu: an ensemble has not written this; "
                          "mend it, or choose another folder",
                          path_of_folder, number);
        }
        if (row.arguments != NULL) {
            TD_ARRAY_PUSH(&rows, row);
        }
        line = end + 1;
    }
}

td_rows_t td_table_read(int folder, const char *path_of_folder)
{
    int file = openat(folder, TD_TABLE_NAME, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0 && errno == ENOENT) {
        return (td_rows_t){0};
    }
    td_bytes_t text = {0};
    if (file < 0 || !td_read_all(file, (size_t)4 * TD_LARGEST_FILE, &text)) {
        td_fail_usage("cannot read %s/" TD_TABLE_NAME ": %s", path_of_folder, strerror(errno));
    }
    close(file);
    td_rows_t rows = parse(&text, path_of_folder);
    free(text.data);
    return rows;
}

static int compare(const void *left, const void *right)
{
    const td_row_t *a = left, *b = right;
    return a->line != b->line ? (int)(a->line - b->line) : (int)(a->ordinal - b->ordinal);
}

static bool write_draft(int folder, const td_rows_t *rows)
{
    int file = openat(folder, DRAFT_NAME, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    FILE *stream = file >= 0 ? fdopen(file, "w") : NULL;
    if (stream == NULL) {
        return false;
    }
    fputs(HEADER "\n", stream);
    for (size_t i = 0; i < rows->count; i++) {
        td_table_put_row(stream, &rows->items[i]);
    }
    bool is_whole = !ferror(stream);
    return fclose(stream) == 0 && is_whole;
}

void td_table_write(int folder, const char *path_of_folder, td_rows_t *rows)
{
    if (rows->count > 0) {
        qsort(rows->items, rows->count, sizeof *rows->items, compare);
    }
    if (!write_draft(folder, rows) || renameat(folder, DRAFT_NAME, folder, TD_TABLE_NAME) != 0) {
        const char *reason = strerror(errno);
        unlinkat(folder, DRAFT_NAME, 0);
        td_ranks_abort("cannot write %s/" TD_TABLE_NAME ": %s", path_of_folder, reason);
    }
}

void td_table_free(td_rows_t *rows)
{
    for (size_t i = 0; i < rows->count; i++) {
        free(rows->items[i].arguments);
    }
    free(rows->items);
    *rows = (td_rows_t){0};
}
