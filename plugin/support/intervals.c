#include "support/intervals.h"

#include "support/log.h"

#include <search.h>

static int compare(const void *left, const void *right)
{
    const td_interval_t *a = left, *b = right;
    return a->end <= b->begin ? -1 : a->begin >= b->end;
}

td_interval_t *td_intervals_add(td_intervals_t *set, td_interval_t *interval)
{
    td_interval_t **node = (td_interval_t **)tsearch(interval, &set->root, compare);
    if (node == NULL) {
        td_fatal("out of memory: cannot record a mapped range");
    }
    return *node == interval ? NULL : *node;
}

void td_intervals_remove(td_intervals_t *set, td_interval_t *interval)
{
    tdelete(interval, &set->root, compare);
}

td_interval_t *td_intervals_find(const td_intervals_t *set, td_interval_t range)
{
    td_interval_t **node = (td_interval_t **)tfind(&range, &set->root, compare);
    return node != NULL ? *node : NULL;
}

typedef struct {
    uintptr_t address;
    const td_interval_t **lowest;
} descent_t;

/* Never matches, so the search runs to a leaf; the last left turn is at the wanted interval. */
static int descend(const void *key, const void *node)
{
    const descent_t *descent = key;
    const td_interval_t *interval = node;
    if (interval->end <= descent->address) {
        return 1;
    }
    *descent->lowest = interval;
    return -1;
}

td_interval_t *td_intervals_from(const td_intervals_t *set, uintptr_t address)
{
    const td_interval_t *lowest = NULL;
    tfind(&(descent_t){address, &lowest}, &set->root, descend);
    return (td_interval_t *)lowest;
}

bool td_intervals_next_outside(const td_intervals_t *set, td_interval_t *rest,
                               td_interval_t *part_p)
{
    while (rest->begin < rest->end) {
        const td_interval_t *inside = td_intervals_first(set, *rest);
        *part_p = (td_interval_t){rest->begin, inside != NULL ? inside->begin : rest->end};
        rest->begin = inside != NULL ? inside->end : rest->end;
        if (part_p->begin < part_p->end) {
            return true;
        }
    }
    return false;
}
