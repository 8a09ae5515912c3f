/* range.h: a stretch of host memory with a lasting copy on one device. */
#pragma once

#include "data/memory.h"
#include "support/intervals.h"

typedef struct td_range {
    td_interval_t span;
    uintptr_t origin; /* the pointer that the section was indexed from */
    int device;
    td_block_t replica;
    size_t references; /* OpenMP's count */
    size_t tasks;      /* pending tasks that use it */
    bool is_global, has_escaped;
    td_intervals_t attachments; /* pointers in the replica that hold device addresses */
} td_range_t;

static inline char *td_range_address(const td_range_t *range, uintptr_t host)
{
    return (char *)((uintptr_t)range->replica.address + (host - range->span.begin));
}

/* The caller of these holds the data lock. Copies leave attached pointers as they are. */
td_status_t td_range_copy_in(const td_range_t *range, td_interval_t span);
td_status_t td_range_copy_out(const td_range_t *range, td_interval_t span);
td_status_t td_range_attach(td_range_t *range, uintptr_t host_slot, uintptr_t device_value);
void td_range_destroy(td_range_t *range);

/* A task no longer uses the range. Takes the data lock. */
void td_range_release(td_range_t *range);
