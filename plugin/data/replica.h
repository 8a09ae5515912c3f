/* replica.h: the copies of a mapped range on this rank's devices. The caller holds the data lock,
 * unless stated. */
#pragma once

#include "data/range.h"

typedef struct td_replica {
    struct td_replica *next;
    td_range_t *range;
    int device;
    td_block_t block;
    bool is_valid;
    bool is_in_transit; /* a copy has made it busy */
    uint64_t filling;   /* changes when the whole content is replaced, and with it the pointers */
    size_t users;       /* with any, it is neither evicted nor passed over by an update */
    td_link_t idle_link;
} td_replica_t;

static inline char *td_replica_address(const td_replica_t *replica, uintptr_t host)
{
    return (char *)((uintptr_t)replica->block.address + (host - replica->range->span.begin));
}

/* NULL if there is none. */
td_replica_t *td_replica_on(const td_range_t *range, int device);

/* A valid replica, the CPU's if possible; or NULL. */
td_replica_t *td_replica_nearest(const td_range_t *range);

/* Where new content goes: into a valid replica if there is one, and on an accelerator if possible.
 * NULL if memory has run out. */
td_replica_t *td_replica_of_choice(td_range_t *range);

/* Adds a replica in memory that belongs to the program or its code. */
td_replica_t *td_replica_adopt(td_range_t *range, int device, char *address);

/* Starts a use of the device's replica, which may be new. NULL if there is no room for it. On an
 * accelerator, a new one is allocated off the lock. */
td_replica_t *td_replica_acquire(td_range_t *range, int device);
void td_replica_release(td_replica_t *replica);

/* A use of an existing replica and its range, for which the caller sets is_copying. */
void td_replica_begin_copy(td_replica_t *replica);
void td_replica_end_copy(td_replica_t *replica);

/* Ends a use that came to nothing, and frees the replica if it has no content and no other user. */
void td_replica_abandon(td_replica_t *replica);

/* The same, but waits off the lock for room, and evicts other replicas to make it. */
td_replica_t *td_replica_insist(td_range_t *range, int device);

/* Makes a replica in use valid. Waits and copies off the lock. */
td_status_t td_replica_fill(td_replica_t *replica);

/* The valid replica is about to change, so every other copy is stale. */
void td_replica_claim(td_replica_t *replica);

/* The replica has been filled by other means. */
void td_replica_accept(td_replica_t *replica);

void td_replicas_invalidate(td_range_t *range);
void td_replicas_destroy(td_range_t *range);

/* The spans are in host addresses. An accelerator's replica is in use, and no lock is held. */
td_status_t td_replica_write(const td_replica_t *replica, td_interval_t span, const char *bytes);
td_status_t td_replica_read(const td_replica_t *replica, td_interval_t span, char *bytes);

/* Stores the value in the attachment's slot, unless it was the last one stored there. Waits, off
 * the lock, while another thread copies the range. */
void td_replica_patch(td_replica_t *replica, td_attachment_t *attachment, uintptr_t value);

/* Without the lock. Frees the accelerator's replica that has been unused longest, saving its
 * content on the CPU if need be, or waits for one that is about to be unused. False if there is
 * none. */
bool td_replicas_evict_one(int device);
