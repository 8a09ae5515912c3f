/* range.h: a stretch of host memory that is mapped, and the copies between it and the host. The
 * caller holds the data lock.
 *
 * The range's content lies in its valid replicas on this rank's devices (replica.h), or else on
 * one other rank (away.h). Tasks take turns at it (turns.h).
 */
#pragma once

#include "analysis/stay.h"
#include "data/holders.h"
#include "data/variable.h"
#include "support/intervals.h"
#include "support/list.h"

/* A pointer in a range that each replica must aim at its own device's copy of the target. */
typedef struct {
    td_interval_t slot;
    uintptr_t host_value;
    uintptr_t target;       /* a host address inside the range that it points to */
    uint64_t target_serial; /* of that range; 0 if the data belonged to one task */
    uint64_t patched_filling;
    uintptr_t patched_value; /* what that filling of a replica holds in the slot */
    uint64_t visit;
} td_attachment_t;

typedef struct td_range {
    td_interval_t span;
    uintptr_t origin; /* the pointer that the section was indexed from */
    uint64_t serial;
    uint64_t creator; /* the construct that mapped it, or 0 */
    int environment, home;
    td_variable_t *variable; /* or NULL */
    td_intervals_t attachments;

    size_t references[2]; /* OpenMP's count, and that of ompx_hold */
    bool is_permanent;    /* a variable, or associated with the program's own device memory */
    size_t users;         /* pending tasks, transfers and waiting threads; it outlives them */

    /* A pointer that was mapped only to be attached to this range, and that ends with it. */
    uintptr_t pointer;
    uint64_t pointer_serial;

    td_stay_t pin;      /* TD_MAY_MOVE, or why it must remain on the home device; see pinning.h */
    bool is_pin_set;    /* it is there, and so is all that it points to */
    bool is_handed_out; /* the program knows its address */

    struct td_replica *replicas;
    uint64_t content_id; /* changes with the content */
    bool is_blank;       /* nothing has been written yet, so there is nothing to copy */
    bool is_copying;     /* by some thread, off the lock */

    td_interval_t unsearched; /* where the host may have written an address; see search.h */
    uintptr_t device_pointer; /* one from the GPU's driver that the host has written here, or 0 */
    bool is_searched;         /* some kernel may follow what it finds here */

    td_holders_t holders;
    int away_rank; /* the only place of the content, or TD_NO_RANK */
    bool is_fetching;
    td_link_t away_link;
    unsigned absent_writers; /* tasks that change a copy which is none of the replicas */
    unsigned waiters;

    /* Since the host last read or wrote it, and in the stretch before. */
    size_t tasks, earlier_tasks;

    struct {
        uint64_t attempt, content_id;
    } exit; /* the latest that has copied it out */

    struct {
        td_link_t waiting;
        size_t granted, writers;
        int device;     /* that all granted tasks are bound to, or TD_NO_DEVICE */
        size_t roamers; /* pending tasks that are not bound to the home device */
    } turns;

    struct {
        uint64_t visit;
        size_t values[2];
    } mark; /* scratch for the one walk over ranges that is under way */
} td_range_t;

/* Without replicas, and blank. */
td_range_t *td_range_create(td_interval_t span, uintptr_t origin);
void td_range_destroy(td_range_t *range);

static inline size_t td_range_size(const td_range_t *range)
{
    return range->span.end - range->span.begin;
}

/* Whether it is a variable whose place on the home device other tasks borrow; see variable.h. */
static inline bool td_range_is_displaceable(const td_range_t *range)
{
    return range->variable != NULL && range->environment == 0;
}

/* How many tasks a copy on another rank is likely to serve before the host needs the range. */
static inline size_t td_range_reuse(const td_range_t *range)
{
    size_t tasks = range->tasks > range->earlier_tasks ? range->tasks : range->earlier_tasks;
    return tasks > 0 ? tasks : 1;
}

/* Ends one of the uses. */
void td_range_release(td_range_t *range);

/* A number that no range or attachment is marked with yet. */
uint64_t td_range_new_visit(void);

/* These may wait, off the lock, for the content. Attached pointers keep their values. The bytes
 * travel as transfers.h says. */
td_status_t td_range_copy_in(td_range_t *range, td_interval_t span);
void td_range_copy_out(td_range_t *range, td_interval_t span);

/* The first attachment that ends after the address, or NULL. */
td_attachment_t *td_range_attachment_from(const td_range_t *range, uintptr_t host);

/* The attachment in the slot, which is added without a target if there is none. */
td_attachment_t *td_range_attachment_at(td_range_t *range, uintptr_t host_slot);

/* Gives the slot a value, so that a kernel which only tests it sees no null. May wait. */
td_status_t td_range_fill_slot(td_range_t *range, td_attachment_t *attachment);
