#include "data/directory.h"

#include <assert.h>
#include <search.h>
#include <stdlib.h>

/* A gap takes 64 bytes, and about as long to send as this much data. */
enum { BYTES_FOR_A_GAP = 512, FEWEST_GAPS = 64, MOST_GAPS = 1 << 16 };

typedef struct {
    td_interval_t span;
    uint64_t version;
} gap_t;

size_t td_directory_limit(const td_directory_t *directory)
{
    size_t limit = FEWEST_GAPS + td_interval_size(directory->span) / BYTES_FOR_A_GAP;
    return limit < MOST_GAPS ? limit : MOST_GAPS;
}

static gap_t *first_gap(const td_holder_t *holder, td_interval_t span)
{
    return (gap_t *)td_intervals_first(&holder->gaps, span);
}

static void add_gap(td_holder_t *holder, td_interval_t span, uint64_t version)
{
    gap_t *gap = td_allocate(sizeof *gap);
    *gap = (gap_t){span, version};
    td_intervals_add(&holder->gaps, &gap->span);
    holder->gap_count++;
    holder->missing += td_interval_size(span);
}

static void cut(td_holder_t *holder, gap_t *gap, td_interval_t span)
{
    td_interval_t before = {gap->span.begin, span.begin}, after = {span.end, gap->span.end};
    bool has_before = before.begin < before.end, has_after = after.begin < after.end;
    holder->missing -= td_interval_size(gap->span);
    if (!has_before && !has_after) {
        td_intervals_remove(&holder->gaps, &gap->span);
        holder->gap_count--;
        free(gap);
        return;
    }
    gap->span = has_before ? before : after;
    holder->missing += td_interval_size(gap->span);
    if (has_before && has_after) {
        add_gap(holder, after, gap->version);
    }
}

/* Splits no gap once there are `most`. */
static void close_gaps(td_holder_t *holder, td_interval_t span, uint64_t version, size_t most)
{
    td_interval_t rest = span;
    for (gap_t *gap = NULL; holder->missing > 0 && (gap = first_gap(holder, rest)) != NULL;) {
        rest.begin = gap->span.end;
        bool splits = gap->span.begin < span.begin && span.end < gap->span.end;
        if (gap->version <= version && (!splits || holder->gap_count < most)) {
            cut(holder, gap, span);
        }
    }
}

/* It joins the gaps that it touches, except those that a copy under way may yet close. */
static void open_gap(td_holder_t *holder, td_interval_t span, uint64_t version)
{
    td_interval_t rest = {span.begin - (span.begin > 0), span.end + 1}, joined = span;
    gap_t *gap = first_gap(holder, span);
    if (gap != NULL && gap->version > holder->planned && td_interval_contains(gap->span, span)) {
        return;
    }
    while ((gap = first_gap(holder, rest)) != NULL) {
        rest.begin = gap->span.end;
        joined = gap->version > holder->planned ? td_interval_hull(joined, gap->span) : joined;
        if (gap->span.begin < joined.end && joined.begin < gap->span.end) {
            cut(holder, gap, joined);
        }
    }
    add_gap(holder, joined, version);
}

static void drop_gaps(td_holder_t *holder)
{
    tdestroy(holder->gaps.root, free);
    holder->gaps.root = NULL;
    holder->gap_count = holder->missing = 0;
}

void td_directory_invalidate(const td_directory_t *directory, td_holder_t *holder)
{
    drop_gaps(holder);
    if (!directory->is_blank) {
        add_gap(holder, directory->span, directory->version);
    }
}

void td_directory_add(td_directory_t *directory, td_holder_t *holder)
{
    td_holder_t **link = &directory->holders;
    while (*link != NULL && (*link)->location < holder->location) {
        link = &(*link)->next;
    }
    holder->next = *link;
    *link = holder;
    td_directory_invalidate(directory, holder);
}

void td_directory_remove(td_directory_t *directory, td_holder_t *holder)
{
    for (td_holder_t **link = &directory->holders; *link != NULL; link = &(*link)->next) {
        if (*link == holder) {
            *link = holder->next;
            break;
        }
    }
    drop_gaps(holder);
}

/* The best source of the span's first byte, for as long as it stays the best. */
static td_copy_t first_copy(const td_directory_t *directory, td_interval_t span)
{
    for (td_holder_t *source = directory->holders; source != NULL; source = source->next) {
        const gap_t *gap = first_gap(source, span);
        if (gap == NULL || gap->span.begin > span.begin) {
            return (td_copy_t){source, {span.begin, gap != NULL ? gap->span.begin : span.end}};
        }
        span = td_interval_overlap(span, gap->span);
    }
    td_fatal("the mapped data at %p is valid nowhere", (void *)span.begin);
}

void td_directory_plan(const td_directory_t *directory, td_holder_t *holder, td_interval_t span,
                       td_plan_t *plan)
{
    holder->planned = directory->version;
    size_t first = plan->count;
    for (const gap_t *gap = NULL; (gap = first_gap(holder, span)) != NULL;) {
        td_copy_t copy = first_copy(directory, td_interval_overlap(gap->span, span));
        td_copy_t *last = plan->count > first ? &plan->items[plan->count - 1] : NULL;
        if (last != NULL && last->source == copy.source && last->span.end == copy.span.begin) {
            last->span.end = copy.span.end;
        } else {
            TD_ARRAY_PUSH(plan, copy);
        }
        span.begin = copy.span.end;
    }
}

void td_directory_complete(td_holder_t *holder, td_interval_t span, uint64_t version)
{
    close_gaps(holder, span, version, SIZE_MAX);
}

void td_directory_mention(const td_directory_t *directory, td_holder_t *holder, td_interval_t span,
                          uint64_t version)
{
    close_gaps(holder, span, version, td_directory_limit(directory));
}

void td_directory_write(td_directory_t *directory, td_holder_t *holder, td_interval_t span)
{
    assert(span.begin < span.end && td_interval_contains(directory->span, span));
    directory->version++;
    directory->is_blank = false;
    close_gaps(holder, span, UINT64_MAX, SIZE_MAX);
    for (td_holder_t *other = directory->holders; other != NULL; other = other->next) {
        if (other != holder) {
            open_gap(other, span, directory->version);
        }
    }
}

size_t td_holder_lacks(const td_holder_t *holder, td_interval_t span, uint64_t *version_p)
{
    size_t bytes = 0;
    for (const gap_t *gap = NULL; (gap = first_gap(holder, span)) != NULL;) {
        bytes += td_interval_size(td_interval_overlap(gap->span, span));
        span.begin = gap->span.end;
        if (version_p != NULL && gap->version > *version_p) {
            *version_p = gap->version;
        }
    }
    return bytes;
}

bool td_directory_is_fragmented(const td_directory_t *directory, const td_holder_t *holder,
                                td_mode_t mode)
{
    size_t limit = td_directory_limit(directory);
    bool is_fragmented = holder->gap_count >= limit;
    for (const td_holder_t *at = directory->holders; at != NULL && mode != TD_READ; at = at->next) {
        is_fragmented |= at->gap_count >= limit;
    }
    return is_fragmented;
}

bool td_directory_acquire(td_directory_t *directory, td_holder_t *holder, td_interval_t span,
                          td_mode_t mode, td_plan_t *plan)
{
    if (mode == TD_READ && td_holder_has(holder, span)) {
        return true;
    }
    bool is_fragmented = td_directory_is_fragmented(directory, holder, mode);
    td_interval_t needed = is_fragmented ? directory->span : span;
    if ((is_fragmented || mode != TD_OVERWRITE) && !td_holder_has(holder, needed)) {
        td_directory_plan(directory, holder, needed, plan);
        return false;
    }
    td_directory_write(directory, holder, span);
    for (td_holder_t *at = directory->holders; at != NULL && is_fragmented; at = at->next) {
        if (at->gap_count >= td_directory_limit(directory)) {
            td_directory_invalidate(directory, at);
        }
    }
    return true;
}
