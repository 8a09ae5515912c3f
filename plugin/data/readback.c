#include "data/readback.h"

#include <stdlib.h>

/* These parts of a range and of what a task writes, or so many bytes, cost less to send in vain
 * than to ask for. */
enum { CHEAP_PART = 16, CHEAP_PART_OF_WRITE = 4, CHEAP_BYTES = 8 << 10 };

void td_readback_clear(td_readback_t *readback)
{
    free(readback->latest.items);
    free(readback->earlier.items);
}

static int compare(const void *left, const void *right)
{
    const td_interval_t *a = left, *b = right;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

static void sort_latest(td_readback_t *readback)
{
    td_spans_t *spans = &readback->latest;
    if (readback->sorted == spans->count) {
        return;
    }
    qsort(spans->items, spans->count, sizeof *spans->items, compare);
    size_t kept = 0;
    for (size_t i = 0; i < spans->count; i++) {
        if (kept > 0 && spans->items[i].begin <= spans->items[kept - 1].end) {
            spans->items[kept - 1] = td_interval_hull(spans->items[kept - 1], spans->items[i]);
        } else {
            spans->items[kept++] = spans->items[i];
        }
    }
    readback->sorted = spans->count = kept;
}

void td_readback_note(td_readback_t *readback, td_interval_t span, uint64_t writes, size_t most)
{
    if (writes != readback->read_at) {
        sort_latest(readback);
        td_spans_t spare = {readback->earlier.items, 0, readback->earlier.capacity};
        *readback = (td_readback_t){.latest = spare,
                                    .earlier = readback->latest,
                                    .read_at = writes,
                                    .period = writes - readback->read_at};
    }
    td_spans_t *spans = &readback->latest;
    if (spans->count >= 2 * most) {
        sort_latest(readback);
        readback->overflows = spans->count > most;
        readback->sorted = spans->count = readback->overflows ? 0 : spans->count;
    }
    if (!readback->overflows) {
        bool is_in_order = readback->sorted == spans->count &&
                           (spans->count == 0 || spans->items[spans->count - 1].end < span.begin);
        readback->sorted += is_in_order;
        TD_ARRAY_PUSH(spans, span);
    }
}

static size_t first_after(const td_spans_t *spans, uintptr_t address)
{
    size_t low = 0;
    for (size_t high = spans->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        *(spans->items[middle].end <= address ? &low : &high) =
            middle + (spans->items[middle].end <= address);
    }
    return low;
}

static size_t intersect(const td_spans_t *a, const td_spans_t *b, td_interval_t window,
                        td_spans_t *spans)
{
    size_t bytes = 0, i = first_after(a, window.begin), j = first_after(b, window.begin);
    while (i < a->count && j < b->count && a->items[i].begin < window.end) {
        td_interval_t both =
            td_interval_overlap(td_interval_overlap(a->items[i], b->items[j]), window);
        bytes += both.begin < both.end ? td_interval_size(both) : 0;
        if (both.begin < both.end && spans != NULL) {
            TD_ARRAY_PUSH(spans, both);
        }
        *(a->items[i].end <= b->items[j].end ? &i : &j) += 1;
    }
    return bytes;
}

/* A large part must have been read in both rounds, and be due. */
size_t td_readback_predict(td_readback_t *readback, uint64_t writes, size_t size,
                           td_interval_t written, td_spans_t *spans)
{
    sort_latest(readback);
    uint64_t since = writes - readback->read_at;
    if (readback->overflows || since > 2 * readback->period + 1) {
        return 0;
    }
    const td_spans_t *latest = &readback->latest;
    size_t bytes = intersect(latest, latest, written, NULL);
    if (bytes <= CHEAP_BYTES ||
        (bytes <= size / CHEAP_PART && bytes <= td_interval_size(written) / CHEAP_PART_OF_WRITE)) {
        return spans != NULL ? intersect(latest, latest, written, spans) : bytes;
    }
    return since == readback->period ? intersect(latest, &readback->earlier, written, spans) : 0;
}
