#include "folder.h"

#include "base/messages.h"
#include "console.h"
#include "files.h"
#include "ranks.h"
#include "setup.h"
#include "spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* Names are padded, so that they sort like the lines. */
enum { FEWEST_DIGITS = 4 };

static void lock(const td_folder_t *folder)
{
    int file = openat(folder->descriptor, ".lock", O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0) {
        td_fail_usage("cannot write into %s: %s", folder->path, strerror(errno));
    }
    if (flock(file, LOCK_EX | LOCK_NB) == 0) {
        return;
    }
    if (errno == EWOULDBLOCK) {
        td_fail_usage("another run is using %s; wait for it, or choose another folder",
                      folder->path);
    }
    td_caution("cannot lock %s (%s); start no other run in it", folder->path, strerror(errno));
}

static int digits_of(uint32_t number)
{
    return MAX(FEWEST_DIGITS, snprintf(NULL, 0, "%u", number));
}

td_folder_t td_folder_open(const td_options_t *options, td_arguments_t *arguments)
{
    const char *path = options->folder;
    bool only_looks = options->is_dry_run;
    if (!only_looks && !td_make_folders(path)) {
        td_fail_usage("cannot make the folder %s: %s", path, strerror(errno));
    }
    td_folder_t folder = {.path = path,
                          .options = options,
                          .descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
                          .arguments = arguments};
    if (folder.descriptor < 0 && !(only_looks && errno == ENOENT)) {
        td_fail_usage("cannot use %s as a folder: %s", path, strerror(errno));
    }
    if (!only_looks) {
        lock(&folder);
    }
    uint32_t most_siblings = 0, end = arguments->count;
    for (size_t i = arguments->lines.count; i-- > 0;
         end = arguments->lines.items[i].first_instance) {
        most_siblings = MAX(most_siblings, end - arguments->lines.items[i].first_instance);
    }
    folder.ordinal_digits = digits_of(most_siblings);
    folder.line_digits = digits_of(td_arguments_at(arguments, arguments->count - 1)->line);
    return folder;
}

void td_folder_identify(td_folder_t *folder, uint32_t index, td_row_t *row)
{
    const td_instance_t *instance = td_arguments_at(folder->arguments, index);
    row->line = instance->line;
    row->ordinal = instance->ordinal;
    int length = snprintf(row->name, sizeof row->name, "%0*u", folder->line_digits, row->line);
    if (instance->siblings > 1) {
        snprintf(row->name + length, sizeof row->name - length, "-%0*u", folder->ordinal_digits,
                 row->ordinal);
    }
    td_table_arguments(instance, &folder->scratch);
    size_t setup = folder->scratch.size + 1;
    td_bytes_add_char(&folder->scratch, '\0');
    td_setup_describe(folder->options, instance, &folder->scratch);
    row->arguments = folder->scratch.data;
    row->setup = folder->scratch.data + setup;
}

td_file_name_t td_folder_file(const td_row_t *row, int stream)
{
    td_file_name_t name;
    snprintf(name.text, sizeof name.text, "%s.%s", row->name, stream == TD_STDOUT ? "out" : "err");
    return name;
}

static _Noreturn void fail(const td_folder_t *folder, const char *name)
{
    const char *reason = strerror(errno);
    if (folder->table != NULL) {
        fflush(folder->table);
    }
    td_console_make_room();
    td_ranks_abort("cannot write %s/%s: %s; --resume goes on from here", folder->path, name,
                   reason);
}

void td_folder_append(td_folder_t *folder, const td_row_t *row)
{
    if (folder->table == NULL) {
        int file = openat(folder->descriptor, TD_TABLE_NAME, O_WRONLY | O_APPEND | O_CLOEXEC);
        if (file < 0 || (folder->table = fdopen(file, "a")) == NULL) {
            fail(folder, TD_TABLE_NAME);
        }
    }
    td_table_put_row(folder->table, row);
    if (ferror(folder->table)) {
        folder->table = NULL; /* more must not follow half a row */
        fail(folder, TD_TABLE_NAME);
    }
}

void td_folder_flush(td_folder_t *folder)
{
    if (folder->table != NULL && fflush(folder->table) != 0) {
        fail(folder, TD_TABLE_NAME);
    }
}

typedef struct {
    const td_folder_t *folder;
    td_file_name_t name;
    int file;
} output_t;

static void write_output(void *context, const char *bytes, size_t size)
{
    const output_t *output = context;
    if (!td_write_all(output->file, bytes, size)) {
        fail(output->folder, output->name.text);
    }
}

void td_folder_add(td_folder_t *folder, const td_request_t *request, const td_result_t *result,
                   const char *device)
{
    uint32_t instance = request->id;
    td_row_t row = {.status = result->status,
                    .signal = result->signal,
                    .seconds = (double)result->nanoseconds * 1e-9,
                    .cpu_seconds = (double)result->cpu_nanoseconds * 1e-9,
                    .peak_bytes = result->peak_bytes,
                    .attempts = request->attempt,
                    .ending = result->ending,
                    .size = {result->size[TD_STDOUT], result->size[TD_STDERR]}};
    snprintf(row.device, sizeof row.device, "%s", device);
    td_folder_identify(folder, instance, &row);
    for (int stream = 0; stream < (row.size[TD_STDERR] > 0 ? TD_STREAMS : 1); stream++) {
        output_t output = {.folder = folder, .name = td_folder_file(&row, stream)};
        output.file = openat(folder->descriptor, output.name.text,
                             O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (output.file < 0) {
            fail(folder, output.name.text);
        }
        td_spool_take(instance, stream, result->head[stream], row.size[stream], write_output,
                      &output);
        if (close(output.file) != 0) {
            fail(folder, output.name.text);
        }
    }
    td_folder_append(folder, &row);
}

void td_folder_close(td_folder_t *folder)
{
    FILE *table = folder->table;
    folder->table = NULL;
    if (table != NULL && fclose(table) != 0) {
        fail(folder, TD_TABLE_NAME);
    }
    td_rows_t rows = td_table_read(folder->descriptor, folder->path);
    td_table_write(folder->descriptor, folder->path, &rows);
    td_table_free(&rows);
}
