/* intervals.h: a set of disjoint address ranges, with logarithmic look-up. The caller locks, and
 * owns the intervals, which it embeds in its records. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uintptr_t begin, end; /* begin < end */
} td_interval_t;

typedef struct {
    void *root; /* NULL when empty */
} td_intervals_t;

/* Adds the interval and returns NULL, or leaves the set alone and returns one that overlaps it. */
td_interval_t *td_intervals_add(td_intervals_t *set, td_interval_t *interval);

/* The interval must be in the set. */
void td_intervals_remove(td_intervals_t *set, td_interval_t *interval);

/* Some interval that overlaps the range, or NULL. */
td_interval_t *td_intervals_find(const td_intervals_t *set, td_interval_t range);

/* The lowest interval that ends after the address, or NULL. */
td_interval_t *td_intervals_from(const td_intervals_t *set, uintptr_t address);

/* The lowest interval that overlaps the range, or NULL. The range may be empty. */
static inline td_interval_t *td_intervals_first(const td_intervals_t *set, td_interval_t range)
{
    td_interval_t *found = range.begin < range.end ? td_intervals_from(set, range.begin) : NULL;
    return found != NULL && found->begin < range.end ? found : NULL;
}

/* Cuts off the next part of `rest` that lies in none of the set's intervals. False at its end. */
bool td_intervals_next_outside(const td_intervals_t *set, td_interval_t *rest,
                               td_interval_t *part_p);

static inline bool td_intervals_overlap(td_interval_t a, td_interval_t b)
{
    return a.begin < b.end && b.begin < a.end;
}

static inline bool td_interval_contains(td_interval_t outer, td_interval_t inner)
{
    return outer.begin <= inner.begin && inner.end <= outer.end;
}

static inline td_interval_t td_interval_hull(td_interval_t a, td_interval_t b)
{
    return (td_interval_t){a.begin < b.begin ? a.begin : b.begin, a.end > b.end ? a.end : b.end};
}

/* Empty, with begin >= end, if they do not overlap. */
static inline td_interval_t td_interval_overlap(td_interval_t a, td_interval_t b)
{
    return (td_interval_t){a.begin > b.begin ? a.begin : b.begin, a.end < b.end ? a.end : b.end};
}

static inline size_t td_interval_size(td_interval_t interval)
{
    return interval.end - interval.begin;
}

static inline td_interval_t td_interval_at(const void *begin, size_t size)
{
    return (td_interval_t){(uintptr_t)begin, (uintptr_t)begin + size};
}
