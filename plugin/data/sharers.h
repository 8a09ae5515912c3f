/* sharers.h: the replicas on other ranks, as the data's origin knows them. The caller holds the
 * data lock.
 *
 * Such a rank knows its replica by an id. It owns the replica from a result that it keeps until
 * this rank has all bytes again, and may evict it otherwise. One that it then makes anew under the
 * same id is another incarnation.
 */
#pragma once

#include "data/handle.h"

enum { TD_NO_RANK = -1 };

static inline td_replica_t *td_sharer_at(const td_handle_t *handle, int rank)
{
    return td_replica_at(handle, TD_FIRST_RANK + rank);
}

/* The uses of an offer. The replica may be new. */
td_replica_t *td_sharer_use(td_handle_t *handle, int rank);
void td_sharer_release(td_replica_t *replica);

/* The rank has accepted an offer, for that incarnation. */
void td_sharer_confirm(td_replica_t *replica, uint64_t incarnation);

/* It keeps a result. */
void td_sharer_own(td_replica_t *replica);

/* Gives it up for an empty one, since a task that is no longer awaited may still use it. */
void td_sharer_replace(td_replica_t *replica);

void td_sharer_destroy(td_replica_t *replica);

/* After a change of the directory: drops the replicas that hold nothing, and ends ownership. */
void td_sharers_settle(td_handle_t *handle);

/* Some rank that is one, or TD_NO_RANK. */
int td_sharers_owner(const td_handle_t *handle);

/* Whether any other rank owns anything. Needs no lock. */
bool td_sharers_have_owners(void);

/* ---- For the progress thread ---- */

/* The rank has made a replica under an id that has ended. */
void td_sharers_disown(int rank, uint64_t id);

/* The id may have ended meanwhile. */
void td_sharers_note_eviction(int rank, uint64_t id);

/* Sends for all that the rank owns, or with TD_NO_RANK any. Leaves out what is busy. Takes
 * the lock itself. */
void td_sharers_fetch_all(int rank);

/* What a rank has yet to be told. */
typedef struct {
    int rank;
    uint64_t id;
    uint64_t shared_version; /* this rank has all of it; 0 if the replica has ended */
} td_notice_t;

typedef TD_ARRAY(td_notice_t) td_notices_t;

td_notices_t td_sharers_take_notices(void);
