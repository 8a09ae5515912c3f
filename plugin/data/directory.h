/* directory.h: which locations hold the current value of each byte of one piece of data. Pure.
 *
 * A holder has all bytes but its gaps, so data that is valid as a whole needs no record. Each write
 * makes a new version, and the gaps that it leaves carry that version. A copy that was planned
 * before the write can therefore end after it, and does not close them.
 */
#pragma once

#include "support/array.h"
#include "support/intervals.h"

typedef struct td_holder {
    struct td_holder *next;
    int location; /* the lower, the better as a source */
    td_intervals_t gaps;
    size_t gap_count, missing; /* the latter in bytes */
    uint64_t planned;          /* the version of the latest plan for it */
} td_holder_t;

typedef struct {
    td_interval_t span;
    uint64_t version; /* from 1 */
    td_holder_t *holders;
    bool is_blank; /* nothing has been written, so any holder has all there is */
} td_directory_t;

typedef enum { TD_READ = 1, TD_OVERWRITE = 2, TD_READ_WRITE = TD_READ | TD_OVERWRITE } td_mode_t;

typedef struct {
    td_holder_t *source;
    td_interval_t span;
} td_copy_t;

typedef TD_ARRAY(td_copy_t) td_plan_t;

static inline td_directory_t td_directory_over(td_interval_t span)
{
    return (td_directory_t){.span = span, .version = 1, .is_blank = true};
}

/* The holder is zeroed but for its location, and stays the caller's. */
void td_directory_add(td_directory_t *directory, td_holder_t *holder);
void td_directory_remove(td_directory_t *directory, td_holder_t *holder);

/* Grants the access and returns true, or appends the copies that the holder needs first. Once a
 * holder has too many gaps, those bring all the data, and that holder then loses what it had. */
bool td_directory_acquire(td_directory_t *directory, td_holder_t *holder, td_interval_t span,
                          td_mode_t mode, td_plan_t *plan);

/* Whether that access would be such a one. */
bool td_directory_is_fragmented(const td_directory_t *directory, const td_holder_t *holder,
                                td_mode_t mode);

/* Appends the copies that give the holder the span's current version, in ascending order. */
void td_directory_plan(const td_directory_t *directory, td_holder_t *holder, td_interval_t span,
                       td_plan_t *plan);

/* The span has arrived, from a plan that was made at this version. */
void td_directory_complete(td_holder_t *holder, td_interval_t span, uint64_t version);

/* The same for a holder that need not be known to have it: no gap is split once there are too many.
 */
void td_directory_mention(const td_directory_t *directory, td_holder_t *holder, td_interval_t span,
                          uint64_t version);

/* The holder alone has a new value for all of the span. */
void td_directory_write(td_directory_t *directory, td_holder_t *holder, td_interval_t span);

/* The holder has lost all its bytes. */
void td_directory_invalidate(const td_directory_t *directory, td_holder_t *holder);

/* How many gaps are too many. */
size_t td_directory_limit(const td_directory_t *directory);

/* How many bytes of the span it lacks. Raises *version_p, unless that is NULL, to a version as of
 * which they are what they are now. */
size_t td_holder_lacks(const td_holder_t *holder, td_interval_t span, uint64_t *version_p);

static inline bool td_holder_has(const td_holder_t *holder, td_interval_t span)
{
    return holder->missing == 0 || td_intervals_first(&holder->gaps, span) == NULL;
}
