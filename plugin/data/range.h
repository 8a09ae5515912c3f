/* range.h: a stretch of host memory that is mapped, and the copies between it and the host. The
 * caller holds the data lock.
 *
 * Its handle has the content, and tasks take turns at it (hazards.h).
 */
#pragma once

#include "analysis/stay.h"
#include "data/handle.h"
#include "data/readback.h"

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

/* How tasks and the host have used a range, from which the next uses are predicted. */
typedef struct {
    /* Of each byte on average: since the host last copied most of it, and in the stretch before. */
    double uses, earlier_uses;
    uint64_t writes;         /* by tasks */
    td_readback_t *readback; /* NULL until the host reads it */
} td_history_t;

typedef struct td_range {
    td_interval_t span;
    uintptr_t origin; /* the pointer that the section was indexed from */
    uint64_t serial;
    uint64_t creator; /* the construct that mapped it, or 0 */
    int environment, home;
    const char *name; /* as clang writes it, in a module that may be gone; or NULL */
    int number;       /* of the device that observers have seen it created on, or 0 */
    td_handle_t handle;
    td_history_t history;
    td_intervals_t attachments;
    struct td_extrema *extrema; /* NULL until a footprint depends on its content */

    size_t references[2]; /* OpenMP's count, and that of ompx_hold */
    bool is_permanent;    /* a variable, or associated with the program's own device memory */

    bool is_pin_set; /* it is on the home device, and so is all that it points to */
    td_stay_t pin;   /* TD_MAY_MOVE, or why it must remain there; see pinning.h */

    /* A pointer that was mapped only to be attached to this range, and that ends with it. */
    uintptr_t pointer;
    uint64_t pointer_serial;

    struct {
        td_interval_t rest;       /* where the host may have written an address */
        uintptr_t device_pointer; /* one from the GPU's driver that it has written, or 0 */
        bool is_wanted;           /* some kernel may follow what it finds here */
    } search;

    struct {
        uint64_t attempt, version;
    } exit; /* the latest that has copied it out */

    struct {
        td_link_t waiting;
        size_t granted, writers;
        size_t whole, whole_writers;  /* among those: the ones without a footprint */
        td_intervals_t read, written; /* by the others */
        size_t reducers;              /* while there are any, it is valid on the CPU alone */
        int device;                   /* that all granted tasks are bound to, or TD_NO_DEVICE */
        size_t unbound;               /* pending tasks that are not bound to the home device */
    } hazards;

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

/* These may wait, off the lock, for the content. Attached pointers keep their values. The bytes
 * travel as transfers.h says. */
td_status_t td_range_copy_in(td_range_t *range, td_interval_t span);
void td_range_copy_out(td_range_t *range, td_interval_t span);

/* This rank needs the span, and will probably do so again after the next tasks that write it. */
void td_range_note_read(td_range_t *range, td_interval_t span);

/* Returns how many bytes of that kind a task that writes the span would change, and appends their
 * spans unless that is NULL. */
size_t td_range_predict_reads(const td_range_t *range, td_interval_t written, td_spans_t *spans);

/* Never waits. The replica has the bytes, whatever the directory says. */
void td_range_copy_out_of(td_range_t *range, td_replica_t *source, td_interval_t span);

/* The first attachment that ends after the address, or NULL. */
td_attachment_t *td_range_attachment_from(const td_range_t *range, uintptr_t host);

/* The attachment in the slot, which is added without a target if there is none. */
td_attachment_t *td_range_attachment_at(td_range_t *range, uintptr_t host_slot);

/* Gives the slot a value, so that a kernel which only tests it sees no null. May wait. */
td_status_t td_range_fill_slot(td_range_t *range, td_attachment_t *attachment);

/* Stores the value in the replica's slot, unless it was the last one stored there. Waits, off the
 * lock, while another thread copies the range. */
void td_range_patch(td_range_t *range, td_replica_t *replica, td_attachment_t *attachment,
                    uintptr_t value);
