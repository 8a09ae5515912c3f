#include "data/sharers.h"

#include "data/transfers.h"

#include <search.h>

static struct {
    void *by_id;
    td_link_t owners;
    atomic_size_t owner_count;
    td_notices_t notices;
} sharers = {.owners = TD_LIST_EMPTY(sharers.owners)};

static int compare(const void *left, const void *right)
{
    const td_replica_t *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

static int rank_of(const td_replica_t *replica)
{
    return replica->holder.location - TD_FIRST_RANK;
}

static void enlist(td_replica_t *replica)
{
    replica->id = td_handle_new_id();
    if (tsearch(replica, &sharers.by_id, compare) == NULL) {
        td_fatal("out of memory: cannot record a mapped range");
    }
}

static void set_owner(td_replica_t *replica, bool is_owner)
{
    sharers.owner_count += (size_t)is_owner - replica->is_owner;
    replica->is_owner = is_owner;
    td_list_init(td_list_remove(&replica->link));
    if (is_owner) {
        td_list_append(&sharers.owners, &replica->link);
    }
}

static void tell(int rank, uint64_t id, uint64_t shared_version)
{
    if (td_transfers_have_peers()) {
        TD_ARRAY_PUSH(&sharers.notices, (td_notice_t){rank, id, shared_version});
        td_transfers_notify();
    }
}

void td_sharers_disown(int rank, uint64_t id)
{
    tell(rank, id, 0);
}

static void unlist(td_replica_t *replica)
{
    tdelete(replica, &sharers.by_id, compare);
    set_owner(replica, false);
    if (replica->incarnation != 0) {
        td_sharers_disown(rank_of(replica), replica->id);
    }
}

static void reset(td_replica_t *replica)
{
    replica->incarnation = 0;
    td_directory_invalidate(&replica->handle->directory, &replica->holder);
}

td_replica_t *td_sharer_use(td_handle_t *handle, int rank)
{
    td_replica_t *replica = td_sharer_at(handle, rank);
    if (replica == NULL) {
        replica = td_replica_adopt(handle, TD_FIRST_RANK + rank, NULL);
        enlist(replica);
    }
    replica->users++;
    return replica;
}

void td_sharer_release(td_replica_t *replica)
{
    replica->users--;
    td_sharers_settle(replica->handle);
}

void td_sharer_confirm(td_replica_t *replica, uint64_t incarnation)
{
    assert(replica->incarnation == 0 || replica->incarnation == incarnation);
    replica->incarnation = incarnation;
}

void td_sharer_own(td_replica_t *replica)
{
    set_owner(replica, true);
}

void td_sharer_replace(td_replica_t *replica)
{
    assert(!replica->is_owner);
    unlist(replica);
    reset(replica);
    enlist(replica);
}

void td_sharer_destroy(td_replica_t *replica)
{
    unlist(replica);
    td_replica_destroy(replica);
}

void td_sharers_settle(td_handle_t *handle)
{
    const td_directory_t *directory = &handle->directory;
    bool is_all_here = false;
    TD_FOR_EACH_REPLICA (replica, handle) {
        size_t missing = replica->holder.missing;
        if (!td_replica_is_remote(replica)) {
            is_all_here |= missing == 0;
        } else if (replica->users == 0 &&
                   (replica->incarnation == 0 || missing == td_interval_size(directory->span))) {
            td_sharer_destroy(replica);
        } else if (replica->is_owner && is_all_here && replica->users == 0) {
            set_owner(replica, false);
            tell(rank_of(replica), replica->id, directory->version);
        }
    }
}

int td_sharers_owner(const td_handle_t *handle)
{
    TD_FOR_EACH_REPLICA (replica, handle) {
        if (replica->is_owner) {
            return rank_of(replica);
        }
    }
    return TD_NO_RANK;
}

bool td_sharers_have_owners(void)
{
    return sharers.owner_count > 0;
}

void td_sharers_note_eviction(int rank, uint64_t id)
{
    td_replica_t **found =
        (td_replica_t **)tfind(&(td_replica_t){.id = id}, &sharers.by_id, compare);
    if (found != NULL && rank_of(*found) == rank) {
        reset(*found);
        td_sharers_settle((*found)->handle);
    }
}

void td_sharers_fetch_all(int rank)
{
    td_data_lock();
    TD_LIST_FOR_EACH (link, &sharers.owners) {
        td_replica_t *owner = TD_CONTAINER(link, td_replica_t, link);
        if (rank == TD_NO_RANK || rank_of(owner) == rank) {
            td_handle_t *handle = owner->handle;
            td_replica_try_acquire(td_replica_main(handle), handle->directory.span, TD_READ);
        }
    }
    td_data_unlock();
}

td_notices_t td_sharers_take_notices(void)
{
    td_notices_t taken = sharers.notices;
    sharers.notices = (td_notices_t){0};
    return taken;
}
