#include "base/sorter.h"

#include "base/messages.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEFAULT_RUN_LENGTH = 1 << 18, WINDOW = 256 };

/* A sorted part of the file, read through a window. Offsets count records. */
typedef struct td_run {
    uint64_t next, end;
    size_t at, filled;
    td_record_t window[WINDOW];
} td_run_t;

static int compare(const void *left, const void *right)
{
    const td_record_t *a = left, *b = right;
    if (a->key != b->key) {
        return a->key < b->key ? -1 : 1;
    }
    if (a->time != b->time) {
        return a->time < b->time ? -1 : 1;
    }
    return (a->end < b->end) - (a->end > b->end);
}

static const char *folder(void)
{
    const char *path = getenv("TMPDIR");
    return path != NULL && path[0] != '\0' ? path : "/tmp";
}

static _Noreturn void fail_on_file(void)
{
    td_fail("cannot use a temporary file in %s: %s; set TMPDIR to a folder with room", folder(),
            strerror(errno));
}

static int open_nameless_file(void)
{
    char *path = td_format("%s/targetdart-XXXXXX", folder());
    int file = mkstemp(path);
    if (file < 0) {
        fail_on_file();
    }
    unlink(path);
    free(path);
    return file;
}

static void sort_batch(td_sorter_t *sorter)
{
    if (sorter->batch.count > 0) {
        qsort(sorter->batch.items, sorter->batch.count, sizeof(td_record_t), compare);
    }
}

static void spill(td_sorter_t *sorter)
{
    if (sorter->spilled == 0) {
        sorter->file = open_nameless_file();
    }
    sort_batch(sorter);
    const char *bytes = (const char *)sorter->batch.items;
    for (size_t left = sorter->batch.count * sizeof(td_record_t); left > 0;) {
        ssize_t written = write(sorter->file, bytes, left);
        if (written < 0) {
            fail_on_file();
        }
        bytes += written;
        left -= (size_t)written;
    }
    td_run_t *run = td_allocate(sizeof *run);
    run->next = sorter->spilled;
    run->end = sorter->spilled += sorter->batch.count;
    TD_ARRAY_PUSH(&sorter->runs, run);
    sorter->batch.count = 0;
}

void td_sorter_add(td_sorter_t *sorter, td_record_t record)
{
    if (sorter->batch.count == (sorter->run_length > 0 ? sorter->run_length : DEFAULT_RUN_LENGTH)) {
        spill(sorter);
    }
    TD_ARRAY_PUSH(&sorter->batch, record);
}

static bool refill(int file, td_run_t *run)
{
    run->at = 0;
    run->filled = run->end - run->next < WINDOW ? run->end - run->next : WINDOW;
    size_t size = run->filled * sizeof(td_record_t);
    if (pread(file, run->window, size, (off_t)(run->next * sizeof(td_record_t))) != (ssize_t)size) {
        fail_on_file();
    }
    run->next += run->filled;
    return run->filled > 0;
}

static bool precedes(const td_run_t *a, const td_run_t *b)
{
    return compare(&a->window[a->at], &b->window[b->at]) < 0;
}

static void sift_down(td_run_t **heap, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], heap[at])) {
            break;
        }
        td_run_t *parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

static void start_taking(td_sorter_t *sorter)
{
    sorter->is_taking = true;
    if (sorter->spilled == 0) {
        sort_batch(sorter);
        return;
    }
    spill(sorter);
    for (size_t i = sorter->runs.count; i-- > 0;) {
        refill(sorter->file, sorter->runs.items[i]);
        sift_down(sorter->runs.items, sorter->runs.count, i);
    }
}

void td_sorter_clear(td_sorter_t *sorter)
{
    if (sorter->spilled > 0) {
        close(sorter->file);
    }
    for (size_t i = 0; i < sorter->runs.count; i++) {
        free(sorter->runs.items[i]);
    }
    free(sorter->batch.items);
    free((void *)sorter->runs.items);
    *sorter = (td_sorter_t){0};
}

bool td_sorter_take(td_sorter_t *sorter, td_record_t *record_p)
{
    if (!sorter->is_taking) {
        start_taking(sorter);
    }
    if (sorter->taken < sorter->batch.count) {
        *record_p = sorter->batch.items[sorter->taken++];
        return true;
    }
    td_run_t **heap = sorter->runs.items;
    if (sorter->runs.count == 0) {
        td_sorter_clear(sorter);
        return false;
    }
    td_run_t *first = heap[0];
    *record_p = first->window[first->at++];
    if (first->at == first->filled && !refill(sorter->file, first)) {
        heap[0] = heap[--sorter->runs.count];
        free(first);
    }
    sift_down(heap, sorter->runs.count, 0);
    return true;
}
