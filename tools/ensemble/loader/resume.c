#include "resume.h"

#include "base/messages.h"
#include "base/names.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define NUMBER "[0-9][0-9][0-9]+([0-9])"
#define OUTPUT_PATTERN NUMBER "?(-" NUMBER ").@(out|err)"
#define SHELF_PREFIX "earlier-"

/* The folder itself, or an earlier-N in it. */
typedef struct {
    char name[32]; /* as a path from the folder */
    td_rows_t rows;
    bool has_changed;
} shelf_t;

/* A row of a success whose files are there. */
typedef struct find {
    shelf_t *shelf;
    td_row_t *row;
    struct find *next; /* with the same arguments */
    bool is_taken, stays;
} find_t;

typedef struct {
    td_folder_t *folder;
    TD_ARRAY(char *) outputs;  /* the names of the folder's own */
    TD_ARRAY(shelf_t) shelves; /* first the folder itself, and last one that is yet to be made */
    unsigned long last_number;
    TD_ARRAY(find_t) finds;
    find_t **find_of; /* by instance */
} stock_t;

typedef struct {
    char text[80];
} path_t;

static path_t path_on(const shelf_t *shelf, const char *name)
{
    path_t path;
    snprintf(path.text, sizeof path.text, "%s/%s", shelf->name, name);
    return path;
}

static void add_shelf(stock_t *stock, unsigned long number)
{
    shelf_t shelf = {0};
    snprintf(shelf.name, sizeof shelf.name, SHELF_PREFIX "%lu", number);
    TD_ARRAY_PUSH(&stock->shelves, shelf);
    stock->last_number = number > stock->last_number ? number : stock->last_number;
}

static stock_t list_folder(td_folder_t *folder)
{
    stock_t stock = {.folder = folder};
    TD_ARRAY_PUSH(&stock.shelves, (shelf_t){.name = "."});
    DIR *listing = opendir(folder->path);
    if (listing == NULL) {
        td_fail_usage("cannot list %s: %s", folder->path, strerror(errno));
    }
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        if (fnmatch(OUTPUT_PATTERN, entry->d_name, FNM_EXTMATCH) == 0) {
            TD_ARRAY_PUSH(&stock.outputs, td_format("%s", entry->d_name));
        } else if (fnmatch(SHELF_PREFIX "[1-9]*([0-9])", entry->d_name, FNM_EXTMATCH) == 0) {
            add_shelf(&stock, strtoul(entry->d_name + strlen(SHELF_PREFIX), NULL, 10));
        }
    }
    closedir(listing);
    return stock;
}

static void free_stock(stock_t *stock)
{
    for (size_t i = 0; i < stock->outputs.count; i++) {
        free(stock->outputs.items[i]);
    }
    for (size_t i = 0; i < stock->shelves.count; i++) {
        td_table_free(&stock->shelves.items[i].rows);
    }
    free((void *)stock->outputs.items);
    free(stock->shelves.items);
    free(stock->finds.items);
    free((void *)stock->find_of);
}

/* Reads the shelf's own rows, or writes these. */
static void use_table(const stock_t *stock, shelf_t *shelf, td_rows_t *rows_to_write)
{
    const td_folder_t *folder = stock->folder;
    char *path = shelf == stock->shelves.items ? td_format("%s", folder->path)
                                               : td_format("%s/%s", folder->path, shelf->name);
    int descriptor = openat(folder->descriptor, shelf->name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) {
        td_fail_usage("cannot use %s as a folder: %s", path, strerror(errno));
    }
    if (rows_to_write != NULL) {
        td_table_write(descriptor, path, rows_to_write);
    } else {
        shelf->rows = td_table_read(descriptor, path);
    }
    close(descriptor);
    free(path);
}

void td_resume_refuse(td_folder_t *folder)
{
    stock_t stock = list_folder(folder);
    shelf_t *own = stock.shelves.items;
    use_table(&stock, own, NULL);
    if (stock.outputs.count > 0 || stock.shelves.count > 1 || own->rows.count > 0) {
        td_fail_usage("%s holds results already; add --resume to go on with them, or choose "
                      "another folder",
                      folder->path);
    }
    use_table(&stock, own, &own->rows);
    free_stock(&stock);
}

/* -1 if there is no such file. */
static int64_t size_on(const stock_t *stock, const shelf_t *shelf, const td_row_t *row, int stream)
{
    struct stat file;
    path_t path = path_on(shelf, td_folder_file(row, stream).text);
    return fstatat(stock->folder->descriptor, path.text, &file, 0) == 0 ? file.st_size : -1;
}

static void find_successes(stock_t *stock, shelf_t *shelf)
{
    use_table(stock, shelf, NULL);
    for (size_t i = 0; i < shelf->rows.count; i++) {
        td_row_t *row = &shelf->rows.items[i];
        if (row->status == 0 &&
            size_on(stock, shelf, row, TD_STDOUT) == (int64_t)row->size[TD_STDOUT] &&
            (row->size[TD_STDERR] == 0 ||
             size_on(stock, shelf, row, TD_STDERR) == (int64_t)row->size[TD_STDERR])) {
            TD_ARRAY_PUSH(&stock->finds, (find_t){.shelf = shelf, .row = row});
        }
    }
}

/* First, so that equal lines each keep their own result. */
static void match_in_place(stock_t *stock)
{
    td_names_t by_name = {0};
    for (size_t i = 0; i < stock->finds.count; i++) {
        find_t *find = &stock->finds.items[i];
        if (find->shelf == stock->shelves.items) {
            find_t *twin = td_names_find(&by_name, find->row->name);
            if (twin != NULL) {
                twin->is_taken = true;
            }
            td_names_put(&by_name, find->row->name, find);
        }
    }
    for (uint32_t i = 0; i < stock->folder->arguments->count && by_name.count > 0; i++) {
        td_row_t wanted;
        td_folder_identify(stock->folder, i, &wanted);
        find_t *find = td_names_find(&by_name, wanted.name);
        if (find != NULL && strcmp(find->row->arguments, wanted.arguments) == 0 &&
            strcmp(find->row->setup, wanted.setup) == 0) {
            find->is_taken = find->stays = true;
            stock->find_of[i] = find;
        }
    }
    td_names_clear(&by_name, NULL);
}

/* Lasts until the next call with the key. */
static const char *key_of(const td_row_t *row, td_bytes_t *key)
{
    td_bytes_clear(key);
    td_bytes_add_text(key, row->arguments);
    td_bytes_add_char(key, '\n');
    td_bytes_add_text(key, row->setup);
    return key->data;
}

static void match_by_arguments(stock_t *stock)
{
    td_names_t by_arguments = {0};
    td_bytes_t key = {0};
    for (size_t i = stock->finds.count; i-- > 0;) {
        find_t *find = &stock->finds.items[i];
        if (!find->is_taken) {
            find->next = td_names_find(&by_arguments, key_of(find->row, &key));
            td_names_put(&by_arguments, key.data, find);
        }
    }
    for (uint32_t i = 0; i < stock->folder->arguments->count && by_arguments.count > 0; i++) {
        if (stock->find_of[i] != NULL) {
            continue;
        }
        td_row_t wanted;
        td_folder_identify(stock->folder, i, &wanted);
        if ((stock->find_of[i] = td_names_find(&by_arguments, key_of(&wanted, &key))) != NULL) {
            td_names_put(&by_arguments, key.data, stock->find_of[i]->next);
        }
    }
    td_names_clear(&by_arguments, NULL);
    free(key.data);
}

static void move(const stock_t *stock, const char *from, const char *to)
{
    int folder = stock->folder->descriptor;
    if (renameat(folder, from, folder, to) != 0) {
        td_fail_usage("cannot move %s to %s in %s: %s", from, to, stock->folder->path,
                      strerror(errno));
    }
}

/* Returns the names of the files that stay. The lists of rows do not own their arguments. */
static td_names_t divide_rows(stock_t *stock, td_rows_t *staying, td_rows_t *leaving)
{
    shelf_t *own = stock->shelves.items;
    td_names_t names = {0};
    for (size_t i = 0; i < stock->finds.count; i++) {
        find_t *find = &stock->finds.items[i];
        for (int stream = 0; find->stays && stream <= (find->row->size[TD_STDERR] > 0); stream++) {
            td_names_put(&names, td_folder_file(find->row, stream).text, find->row);
        }
    }
    for (size_t i = 0; i < own->rows.count; i++) {
        td_row_t *row = &own->rows.items[i];
        td_rows_t *rows =
            td_names_find(&names, td_folder_file(row, TD_STDOUT).text) == row ? staying : leaving;
        TD_ARRAY_PUSH(rows, *row);
    }
    return names;
}

/* Moves all that does not stay onto the last shelf, which also takes over the folder's rows. */
static void clear_out(stock_t *stock)
{
    shelf_t *own = stock->shelves.items, *shelf = own + stock->shelves.count - 1;
    td_rows_t staying = {0}, leaving = {0};
    td_names_t names = divide_rows(stock, &staying, &leaving);
    if (names.count < stock->outputs.count) {
        if (mkdirat(stock->folder->descriptor, shelf->name, 0777) != 0) {
            td_fail_usage("cannot make the folder %s/%s: %s", stock->folder->path, shelf->name,
                          strerror(errno));
        }
        use_table(stock, shelf, &leaving);
        shelf->has_changed = true;
    }
    for (size_t i = 0; i < stock->outputs.count; i++) {
        const char *name = stock->outputs.items[i];
        if (td_names_find(&names, name) == NULL) {
            move(stock, name, path_on(shelf, name).text);
        }
    }
    use_table(stock, own, &staying);
    shelf->rows = own->rows;
    own->rows = (td_rows_t){0};
    td_names_clear(&names, NULL);
    free(staying.items);
    free(leaving.items);
}

static void fetch(stock_t *stock, uint32_t instance, const find_t *find)
{
    shelf_t *own = stock->shelves.items;
    shelf_t *shelf = find->shelf == own ? own + stock->shelves.count - 1 : find->shelf;
    td_row_t row = *find->row;
    td_folder_identify(stock->folder, instance, &row);
    td_folder_append(stock->folder, &row);
    td_folder_flush(stock->folder);
    for (int stream = row.size[TD_STDERR] > 0; stream >= 0; stream--) {
        move(stock, path_on(shelf, td_folder_file(find->row, stream).text).text,
             td_folder_file(&row, stream).text);
    }
    shelf->has_changed = true;
}

/* Drops the rows whose files have left, and the shelf if nothing is left. Returns false then. */
static bool tidy(const stock_t *stock, shelf_t *shelf)
{
    td_rows_t left = {0};
    for (size_t i = 0; i < shelf->rows.count; i++) {
        if (size_on(stock, shelf, &shelf->rows.items[i], TD_STDOUT) >= 0) {
            TD_ARRAY_PUSH(&left, shelf->rows.items[i]);
        }
    }
    if (left.count == 0) {
        unlinkat(stock->folder->descriptor, path_on(shelf, TD_TABLE_NAME).text, 0);
        return unlinkat(stock->folder->descriptor, shelf->name, AT_REMOVEDIR) != 0;
    }
    use_table(stock, shelf, &left);
    free(left.items);
    return true;
}

static void rearrange(stock_t *stock)
{
    clear_out(stock);
    uint32_t fetched = 0;
    for (uint32_t i = 0; i < stock->folder->arguments->count; i++) {
        if (stock->find_of[i] != NULL && !stock->find_of[i]->stays) {
            fetch(stock, i, stock->find_of[i]);
            fetched++;
        }
    }
    if (fetched > 0) {
        td_note("%u results have moved with their lines; they may have had another TD_INSTANCE",
                fetched);
    }
    for (size_t i = 1; i < stock->shelves.count; i++) {
        shelf_t *shelf = &stock->shelves.items[i];
        if (shelf->has_changed && tidy(stock, shelf) && i + 1 == stock->shelves.count) {
            td_note("the output of failed, unfinished, changed or removed lines is now in %s/%s",
                    stock->folder->path, shelf->name);
        }
    }
}

uint32_t td_resume(td_folder_t *folder, bool only_looks, bool *is_done)
{
    if (folder->descriptor < 0) {
        return 0;
    }
    stock_t stock = list_folder(folder);
    add_shelf(&stock, stock.last_number + 1);
    for (size_t i = 0; i + 1 < stock.shelves.count; i++) {
        find_successes(&stock, &stock.shelves.items[i]);
    }
    uint32_t count = folder->arguments->count, done = 0;
    stock.find_of = (find_t **)td_allocate_zeroed(count, sizeof *stock.find_of);
    match_in_place(&stock);
    match_by_arguments(&stock);
    for (uint32_t i = 0; i < count; i++) {
        done += is_done[i] = stock.find_of[i] != NULL;
    }
    if (!only_looks) {
        rearrange(&stock);
    }
    free_stock(&stock);
    return done;
}
