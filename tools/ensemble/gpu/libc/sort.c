/* LLVM's qsort is not stable, as glibc's is, and `exit` could not leave it from a comparison. */
#include "support.h"

#include <stdlib.h>

typedef int compare_t(const void *, const void *);
typedef int compare_with_t(const void *, const void *, void *);

typedef struct {
    size_t size;
    compare_t *compare; /* or NULL, for the next */
    compare_with_t *compare_with;
    void *context;
} order_t;

static bool is_after(const order_t *order, const void *a, const void *b)
{
    return (order->compare ? order->compare(a, b) : order->compare_with(a, b, order->context)) > 0;
}

/* Merges the runs [left, right) and [right, end). */
static void merge(const order_t *order, char *to, const char *left, const char *right,
                  const char *end)
{
    const char *middle = right;
    for (; left < middle && right < end; to += order->size) {
        bool takes_right = is_after(order, left, right);
        memcpy(to, takes_right ? right : left, order->size);
        right += takes_right ? order->size : 0;
        left += takes_right ? 0 : order->size;
    }
    memcpy(to, left, middle - left);
    memcpy(to + (middle - left), right, end - right);
}

static void sort(const order_t *order, char *items, size_t count)
{
    size_t total = count * order->size;
    if (count < 2 || total == 0) {
        return;
    }
    char *spare = malloc(total), *from = items, *to = spare;
    if (spare == NULL) {
        td_team_crash("targetDART: the GPU has no memory for qsort\n");
        return;
    }
    for (size_t run = order->size; run < total; run *= 2) {
        for (size_t at = 0; at < total; at += 2 * run) {
            merge(order, to + at, from + at, from + least(at + run, total),
                  from + least(at + 2 * run, total));
        }
        char *merged = to;
        to = from;
        from = merged;
    }
    memmove(items, from, from != items ? total : 0);
    free(spare);
}

DEFINE(void, qsort, (void *items, size_t count, size_t size, compare_t *compare),
       sort(&(order_t){.size = size, .compare = compare}, items, count))
DEFINE(void, qsort_r, (void *items, size_t n, size_t size, compare_with_t *compare, void *context),
       sort(&(order_t){size, NULL, compare, context}, items, n))

void *td_libc_bsearch(const void *key, void *items, size_t count, size_t size, compare_t *compare)
{
    for (size_t low = 0, high = count; low < high;) {
        size_t middle = (low + high) / 2;
        int relation = compare(key, (char *)items + middle * size);
        if (relation == 0) {
            return (char *)items + middle * size;
        }
        low = relation > 0 ? middle + 1 : low;
        high = relation < 0 ? middle : high;
    }
    return NULL;
}
