/* handle.h: a piece of data and its replicas, which a directory keeps coherent. A mapped range, an
 * input that tasks share, the output of a chain, and the copy of any of these for another rank each
 * have one. The caller holds the data lock; "waits" means off that lock.
 */
#pragma once

#include "data/directory.h"
#include "data/variable.h"
#include "support/list.h"

/* A location is the program's own memory, a device of this rank, or another rank. */
enum { TD_HOST = -2, TD_FIRST_RANK = TD_MAX_DEVICES };

typedef struct {
    td_directory_t directory; /* over the host's addresses on the data's origin */
    uint64_t id;
    int main;                /* TD_HOST or TD_CPU: what other ranks send from and receive into */
    td_variable_t *variable; /* or NULL */
    bool is_displaceable;    /* a variable whose native place other tasks take; see variable.h */
    bool is_handed_out;      /* the program knows a replica's address */
    bool is_backed;          /* an idle replica on an accelerator is never the only one */
    td_status_t failure;     /* of a copy between replicas */

    size_t users;            /* tasks, transfers and waiting threads; it outlives them */
    unsigned waiters;        /* to whom tasks for other ranks give way */
    unsigned absent_writers; /* tasks that change a copy behind the directory's back */
    td_intervals_t claims;   /* the spans that tasks with footprints are changing, here or not */
    size_t transfers;        /* under way */
    size_t planned_copies, planned_bytes; /* by the lock's holder, and not yet under way */
} td_handle_t;

typedef struct {
    td_holder_t holder;
    td_handle_t *handle;
    size_t users;   /* with any, it is neither dropped nor passed over by a store */
    td_link_t link; /* among its accelerator's idle ones, or among the owners */
    /* On this rank. */
    td_block_t block;
    size_t incoming;    /* transfers under way */
    uint64_t filling;   /* changes when a copy may have overwritten attached pointers */
    bool is_in_transit; /* only a transfer keeps it from being evicted */
    /* On another; see sharers.h. */
    uint64_t id, incarnation;
    td_interval_t offered; /* the largest input of its unanswered offers, as far as is known */
    bool is_owner;
} td_replica_t;

#define TD_FOR_EACH_REPLICA(replica, handle)                                                       \
    for (td_replica_t *replica = (td_replica_t *)(handle)->directory.holders, *replica##_next;     \
         (replica) != NULL && (replica##_next = (td_replica_t *)(replica)->holder.next, true);     \
         (replica) = replica##_next)

/* Never 0, and never the same twice on this rank. */
uint64_t td_handle_new_id(void);

/* Blank, and without replicas. */
void td_handle_init(td_handle_t *handle, td_interval_t span, int main);

/* It must have no users. */
void td_handle_clear(td_handle_t *handle);

void td_handle_release(td_handle_t *handle);

/* Whether a task is changing the span in a way that nothing may disturb. */
static inline bool td_handle_is_claimed(const td_handle_t *handle, td_interval_t span)
{
    return handle->absent_writers > 0 ||
           (handle->claims.root != NULL && td_intervals_find(&handle->claims, span) != NULL);
}

static inline bool td_handle_is_quiet(const td_handle_t *handle, td_interval_t span)
{
    return handle->transfers == 0 && !td_handle_is_claimed(handle, span);
}

/* Waits until something may have changed. */
void td_handle_wait(td_handle_t *handle);

/* For how long threads have waited for data of other ranks. Needs no lock. */
int64_t td_handles_waited(void);

/* The same for the calling thread. */
extern _Thread_local int64_t td_thread_waited;

/* ---- Replicas ---- */

/* NULL if there is none. */
td_replica_t *td_replica_at(const td_handle_t *handle, int location);

/* Adds one in memory that is not the handle's to free, or with NULL on another rank. */
td_replica_t *td_replica_adopt(td_handle_t *handle, int location, char *address);

/* Adds it if need be, and stops the process if that fails. */
td_replica_t *td_replica_main(td_handle_t *handle);

/* Starts a use of this rank's replica there, which may be new. NULL if there is no room for it.
 * Waits while an accelerator allocates. */
td_replica_t *td_replica_use(td_handle_t *handle, int location);

/* The same, but waits for room, and evicts other replicas to make it. */
td_replica_t *td_replica_insist(td_handle_t *handle, int device);

void td_replica_release(td_replica_t *replica);

/* Ends a use that came to nothing, and frees the replica if it has no content and no other user. */
void td_replica_abandon(td_replica_t *replica);

void td_replica_destroy(td_replica_t *replica);

/* A transfer's use of an existing replica and its handle. */
void td_replica_begin_transfer(td_replica_t *replica);
void td_replica_end_transfer(td_replica_t *replica);

/* Without the lock. Frees the accelerator's replica of that kind that has been unused longest, or
 * waits for one that is about to be unused. What only it holds is saved. False if there is none. */
bool td_replicas_evict_one(int device, bool is_backed);

static inline char *td_replica_address(const td_replica_t *replica, uintptr_t host)
{
    uintptr_t offset = host - replica->handle->directory.span.begin;
    return (char *)((uintptr_t)replica->block.address + offset);
}

static inline bool td_replica_is_remote(const td_replica_t *replica)
{
    return replica->holder.location >= TD_FIRST_RANK;
}

/* ---- Accesses, whose copies run as transfers.h says ---- */

/* Grants an access to this rank's replica, or sends for what that lacks and returns false. */
bool td_replica_try_acquire(td_replica_t *replica, td_interval_t span, td_mode_t mode);

/* Waits until it is granted. The replica is in use. Fails with TD_ERR_DEVICE. */
td_status_t td_replica_acquire(td_replica_t *replica, td_interval_t span, td_mode_t mode);

/* Whether td_handle_source() would return at once. If not, it sends for the span. */
bool td_handle_prefetch(td_handle_t *handle, td_interval_t span);

/* Waits until a replica of this rank holds the span. NULL if the data is blank and has none. */
td_replica_t *td_handle_source(td_handle_t *handle, td_interval_t span);

/* Writes the host's bytes of the span, or else the word, into the replicas that are worth keeping
 * current. May wait. Fails with TD_ERR_NO_MEMORY or TD_ERR_DEVICE. */
td_status_t td_handle_store(td_handle_t *handle, td_interval_t span, const uintptr_t *word);
