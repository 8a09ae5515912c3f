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

#define DRAFT_NAME "." TD_TABLE_NAME ".new"

/* New columns go at the end. */
#define HEADER_1                                                                                   \
    "line,instance,status,signal,seconds,device,output,stdout_bytes,stderr_bytes,arguments"
#define HEADER HEADER_1 ",cpu_seconds,peak_memory_bytes,attempts,ended_by,setup"

enum { LINE, ORDINAL, STATUS, SIGNAL, SECONDS, DEVICE, OUTPUT, OUT_SIZE, ERR_SIZE, ARGUMENTS };
enum { CPU_SECONDS = ARGUMENTS + 1, PEAK_BYTES, ATTEMPTS, ENDING, SETUP, CELLS };

static const char *const endings[] = {
    [TD_BY_ITSELF] = "", [TD_BY_TIMEOUT] = "timeout", [TD_BY_MEMORY] = "memory"};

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
    if (row->peak_bytes > 0) {
        fprintf(stream, ",%.6f,%" PRIu64, row->cpu_seconds, row->peak_bytes);
    } else {
        fputs(",,", stream);
    }
    fprintf(stream, ",%u,%s,", row->attempts, endings[row->ending]);
    if (*row->setup != '\0') {
        td_put_csv_text(stream, row->setup);
    }
    putc('\n', stream);
}

/* Unquotes it in place, and leaves the line after it, or NULL if it was the last. */
static char *take_cell(char **line_p)
{
    char *cell = *line_p, *end = cell, *at = cell;
    for (bool is_quoted = false; *at != '\0' && (is_quoted || *at != ','); at++) {
        if (*at == '"' && !(is_quoted && at[1] == '"')) {
            is_quoted = !is_quoted;
        } else {
            at += *at == '"';
            *end++ = *at;
        }
    }
    *line_p = *at == ',' ? at + 1 : NULL;
    *end = '\0';
    return cell;
}

static bool parse_number(int column, const char *cell, double *number_p)
{
    char *end = NULL;
    *number_p = strtod(cell, &end);
    double most = column <= SIGNAL || column == ATTEMPTS ? INT32_MAX : (double)INT64_MAX / 2;
    return (end != cell || column > ARGUMENTS) && *end == '\0' && *number_p >= 0 &&
           *number_p <= most;
}

static bool parse_row(char *line, int columns, td_row_t *row)
{
    const char *cells[CELLS] = {
        [CPU_SECONDS] = "", [PEAK_BYTES] = "", [ATTEMPTS] = "1", [ENDING] = "", [SETUP] = ""};
    double numbers[CELLS] = {0};
    for (int i = 0; i < CELLS; i++) {
        if (i < columns && line == NULL) {
            return false;
        }
        cells[i] = i < columns ? take_cell(&line) : cells[i];
        bool is_text = i == DEVICE || i == OUTPUT || i == ARGUMENTS || i >= ENDING;
        if (!is_text && !parse_number(i, cells[i], &numbers[i])) {
            return false;
        }
    }
    size_t length = strspn(cells[OUTPUT], "0123456789-");
    if (line != NULL || length >= sizeof row->name || strcmp(cells[OUTPUT] + length, ".out") != 0) {
        return false;
    }
    *row = (td_row_t){.line = (uint32_t)numbers[LINE],
                      .ordinal = (uint32_t)numbers[ORDINAL],
                      .status = (int)numbers[STATUS],
                      .signal = (int)numbers[SIGNAL],
                      .seconds = numbers[SECONDS],
                      .cpu_seconds = numbers[CPU_SECONDS],
                      .size = {(uint64_t)numbers[OUT_SIZE], (uint64_t)numbers[ERR_SIZE]},
                      .peak_bytes = (uint64_t)numbers[PEAK_BYTES],
                      .attempts = (uint32_t)numbers[ATTEMPTS],
                      .arguments = td_format("%s", cells[ARGUMENTS]),
                      .setup = td_format("%s", cells[SETUP])};
    for (td_ending_t ending = 0; ending < sizeof endings / sizeof *endings; ending++) {
        row->ending = strcmp(cells[ENDING], endings[ending]) == 0 ? ending : row->ending;
    }
    memcpy(row->name, cells[OUTPUT], length);
    snprintf(row->device, sizeof row->device, "%s", cells[DEVICE]);
    return true;
}

/* 0 if it is no header. */
static int count_columns(const char *header)
{
    return strcmp(header, HEADER) == 0 ? CELLS : strcmp(header, HEADER_1) == 0 ? ARGUMENTS + 1 : 0;
}

/* A spreadsheet may have saved it with CRLF and a BOM. */
static td_rows_t parse(td_bytes_t *text, const char *path_of_folder)
{
    td_rows_t rows = {0};
    int columns = 0;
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
        if (end == NULL || (number == 1 ? (columns = count_columns(line)) == 0
                                        : *line != '\0' && !parse_row(line, columns, &row))) {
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
        free(rows->items[i].setup);
    }
    free(rows->items);
    *rows = (td_rows_t){0};
}
