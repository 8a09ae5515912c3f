#include "data/handle.h"

#include "data/reservation.h"
#include "data/sharers.h"
#include "data/transfers.h"
#include "support/cores.h"

#include <stdlib.h>

typedef struct {
    td_link_t idle[2];   /* by is_backed, oldest first; all zeros until first used */
    unsigned in_transit; /* will join those soon, since they are only being allocated or copied */
} accelerator_t;

static struct {
    accelerator_t accelerators[TD_MAX_DEVICES];
    td_plan_t plan; /* scratch */
    uint64_t last_id;
    _Atomic td_time_t waited;
} handles;

_Thread_local int64_t td_thread_waited;

uint64_t td_handle_new_id(void)
{
    TD_ASSERT_LOCKED(TD_LOCK_DATA);
    return ++handles.last_id;
}

void td_handle_init(td_handle_t *handle, td_interval_t span, int main)
{
    *handle =
        (td_handle_t){.directory = td_directory_over(span), .id = td_handle_new_id(), .main = main};
}

void td_handle_clear(td_handle_t *handle)
{
    assert(handle->users == 0 && td_handle_is_quiet(handle, handle->directory.span));
    TD_FOR_EACH_REPLICA (replica, handle) {
        (td_replica_is_remote(replica) ? td_sharer_destroy : td_replica_destroy)(replica);
    }
}

void td_handle_release(td_handle_t *handle)
{
    if (--handle->users == 0) {
        td_data_signal();
    }
}

void td_handle_wait(td_handle_t *handle)
{
    bool is_fetching = handle->transfers > 0 && td_sharers_owner(handle) != TD_NO_RANK;
    td_time_t since = is_fetching ? td_now() : 0;
    handle->users++;
    handle->waiters++;
    td_cores_count_sleepers(is_fetching);
    td_data_wait();
    td_cores_count_sleepers(-is_fetching);
    handle->waiters--;
    td_handle_release(handle);
    td_time_t waited = is_fetching ? td_now() - since : 0;
    handles.waited += waited;
    td_thread_waited += waited;
}

int64_t td_handles_waited(void)
{
    return handles.waited;
}

td_replica_t *td_replica_at(const td_handle_t *handle, int location)
{
    td_holder_t *holder = handle->directory.holders;
    while (holder != NULL && holder->location != location) {
        holder = holder->next;
    }
    return (td_replica_t *)holder;
}

td_replica_t *td_replica_adopt(td_handle_t *handle, int location, char *address)
{
    td_replica_t *replica = td_allocate(sizeof *replica);
    *replica = (td_replica_t){
        .holder = {.location = location}, .handle = handle, .filling = td_handle_new_id()};
    replica->block.address = address;
    td_list_init(&replica->link);
    td_directory_add(&handle->directory, &replica->holder);
    return replica;
}

void td_replica_destroy(td_replica_t *replica)
{
    assert(replica->incoming == 0);
    td_list_remove(&replica->link);
    td_directory_remove(&replica->handle->directory, &replica->holder);
    (replica->handle->is_handed_out ? td_block_retire : td_block_destroy)(replica->holder.location,
                                                                          replica->block);
    free(replica);
}

static bool is_evictable(const td_replica_t *replica)
{
    return replica->users == 0 && replica->holder.location != TD_CPU &&
           replica->block.allocation != NULL;
}

static td_replica_t *use(td_replica_t *replica)
{
    if (is_evictable(replica)) {
        td_list_init(td_list_remove(&replica->link));
    }
    replica->users++;
    return replica;
}

static td_status_t create_block(td_handle_t *handle, int device, td_block_t *block_p)
{
    td_interval_t span = handle->directory.span;
    if (device == TD_CPU) {
        return td_block_create(device, span.begin, td_interval_size(span), block_p);
    }
    handle->users++;
    handles.accelerators[device].in_transit++;
    td_data_unlock();
    td_status_t status = td_block_create(device, span.begin, td_interval_size(span), block_p);
    td_data_lock();
    handles.accelerators[device].in_transit--;
    handle->users--;
    td_data_signal();
    return status;
}

td_replica_t *td_replica_use(td_handle_t *handle, int location)
{
    td_block_t block = {0};
    if (td_replica_at(handle, location) == NULL &&
        create_block(handle, location, &block) != TD_OK) {
        return NULL;
    }
    td_replica_t *replica = td_replica_at(handle, location); /* another thread may be quicker */
    if (replica == NULL) {
        replica = td_replica_adopt(handle, location, NULL);
        replica->block = block;
    } else {
        td_block_destroy(location, block);
    }
    return use(replica);
}

static td_link_t *idle_list(int device, bool is_backed)
{
    td_link_t *list = &handles.accelerators[device].idle[is_backed];
    if (list->next == NULL) {
        td_list_init(list);
    }
    return list;
}

void td_replica_release(td_replica_t *replica)
{
    replica->users--;
    if (is_evictable(replica)) {
        td_list_append(idle_list(replica->holder.location, replica->handle->is_backed),
                       &replica->link);
    }
}

static bool is_empty(const td_replica_t *replica)
{
    const td_directory_t *directory = &replica->handle->directory;
    return directory->is_blank || replica->holder.missing == td_interval_size(directory->span);
}

void td_replica_abandon(td_replica_t *replica)
{
    td_replica_release(replica);
    if (is_evictable(replica) && is_empty(replica)) {
        td_replica_destroy(replica);
    }
}

td_replica_t *td_replica_main(td_handle_t *handle)
{
    td_replica_t *replica = td_replica_use(handle, handle->main);
    if (replica == NULL) {
        td_fatal("out of memory for a copy of %zu bytes of mapped data",
                 td_interval_size(handle->directory.span));
    }
    td_replica_release(replica);
    return replica;
}

void td_replica_begin_transfer(td_replica_t *replica)
{
    if (is_evictable(replica)) {
        replica->is_in_transit = true;
        handles.accelerators[replica->holder.location].in_transit++;
    }
    use(replica)->handle->users++;
}

void td_replica_end_transfer(td_replica_t *replica)
{
    if (replica->is_in_transit) {
        replica->is_in_transit = false;
        handles.accelerators[replica->holder.location].in_transit--;
    }
    replica->handle->users--;
    td_replica_release(replica);
}

typedef struct {
    td_handle_t *handle;
    int device;
    td_replica_t *replica;
} request_t;

static td_status_t try_to_use(void *context)
{
    request_t *request = context;
    td_data_lock();
    request->replica = td_replica_use(request->handle, request->device);
    td_data_unlock();
    return request->replica != NULL ? TD_OK : TD_ERR_NO_MEMORY;
}

td_replica_t *td_replica_insist(td_handle_t *handle, int device)
{
    request_t request = {handle, device, td_replica_use(handle, device)};
    if (request.replica == NULL) {
        td_data_unlock();
        if (td_reservation_begin(device, try_to_use, &request) == TD_OK) {
            td_reservation_end(device);
        }
        td_data_lock();
    }
    return request.replica;
}

/* Notes the copies that save what only this replica holds, and returns whether there are none. */
static bool is_dispensable(td_replica_t *replica)
{
    td_handle_t *handle = replica->handle;
    bool has_twin = is_empty(replica);
    TD_FOR_EACH_REPLICA (other, handle) {
        has_twin |= other != replica && !td_replica_is_remote(other) && other->holder.missing == 0;
    }
    if (has_twin) {
        return true;
    }
    td_replica_t *main = td_replica_main(handle);
    bool has_own = false;
    handles.plan.count = 0;
    td_directory_plan(&handle->directory, &main->holder, handle->directory.span, &handles.plan);
    for (size_t i = 0; i < handles.plan.count; i++) {
        if (handles.plan.items[i].source == &replica->holder) {
            td_transfer_between(main, replica, handles.plan.items[i].span);
            has_own = true;
        }
    }
    return !has_own;
}

bool td_replicas_evict_one(int device, bool is_backed)
{
    td_data_lock();
    td_link_t *idle = idle_list(device, is_backed);
    bool has_changed = !is_backed && handles.accelerators[device].in_transit > 0;
    if (!td_list_is_empty(idle)) {
        td_replica_t *replica = use(TD_CONTAINER(idle->next, td_replica_t, link));
        td_handle_t *handle = replica->handle;
        /* A task that takes it meanwhile may write it, so that no copy of it would count. */
        while (!is_backed && handle->failure == TD_OK &&
               (handle->transfers > 0 || (replica->users == 1 && !is_dispensable(replica)))) {
            td_handle_wait(handle);
        }
        has_changed = handle->failure == TD_OK;
        td_replica_release(replica);
        if (has_changed && replica->users == 0) {
            td_replica_destroy(replica);
        }
    } else if (has_changed) {
        td_data_wait();
    }
    td_data_unlock();
    return has_changed;
}

static bool can_copy_directly(const td_replica_t *target, const td_replica_t *source)
{
    int to = target->holder.location, from = source->holder.location;
    return !td_replica_is_remote(source) &&
           (to <= TD_CPU || from <= TD_CPU ||
            (target->handle->variable == NULL && td_memory_are_peers(to, from)));
}

bool td_replica_try_acquire(td_replica_t *replica, td_interval_t span, td_mode_t mode)
{
    TD_ASSERT_LOCKED(TD_LOCK_DATA);
    td_handle_t *handle = replica->handle;
    bool is_planned = handle->planned_bytes > 0 &&
                      (mode != TD_READ || handle->planned_bytes >= replica->holder.missing);
    /* Fragments are mended by taking all of the data. */
    bool has_claims = handle->claims.root != NULL;
    bool must_wait =
        has_claims && td_directory_is_fragmented(&handle->directory, &replica->holder, mode);
    if (!td_handle_is_quiet(handle, span) || handle->failure != TD_OK || is_planned || must_wait) {
        return mode == TD_READ && !td_handle_is_claimed(handle, span) && replica->incoming == 0 &&
               td_holder_has(&replica->holder, span);
    }
    if (mode == TD_READ && !has_claims &&
        handle->planned_copies >= td_directory_limit(&handle->directory)) {
        span = handle->directory.span;
    }
    handles.plan.count = 0;
    if (td_directory_acquire(&handle->directory, &replica->holder, span, mode, &handles.plan)) {
        if (mode != TD_READ) {
            td_sharers_settle(handle);
        }
        return true;
    }
    for (size_t i = 0; i < handles.plan.count; i++) {
        td_replica_t *source = (td_replica_t *)handles.plan.items[i].source;
        td_transfer_between(can_copy_directly(replica, source) ? replica : td_replica_main(handle),
                            source, handles.plan.items[i].span);
    }
    return false;
}

td_status_t td_replica_acquire(td_replica_t *replica, td_interval_t span, td_mode_t mode)
{
    while (replica->handle->failure == TD_OK && !td_replica_try_acquire(replica, span, mode)) {
        td_handle_wait(replica->handle);
    }
    return replica->handle->failure;
}

static td_replica_t *local_holder(const td_handle_t *handle, td_interval_t span)
{
    TD_FOR_EACH_REPLICA (replica, handle) {
        if (!td_replica_is_remote(replica) && td_holder_has(&replica->holder, span)) {
            return replica;
        }
    }
    return NULL;
}

bool td_handle_prefetch(td_handle_t *handle, td_interval_t span)
{
    if (handle->failure != TD_OK) {
        td_fatal("the mapped data at %p is lost: %s", (void *)span.begin,
                 td_status_text(handle->failure));
    }
    return td_handle_is_quiet(handle, span) &&
           (handle->directory.is_blank || local_holder(handle, span) != NULL ||
            td_replica_try_acquire(td_replica_main(handle), span, TD_READ));
}

td_replica_t *td_handle_source(td_handle_t *handle, td_interval_t span)
{
    while (!td_handle_prefetch(handle, span)) {
        td_handle_wait(handle);
    }
    return local_holder(handle, span);
}

/* One that then lacks nothing, and on an accelerator if possible; or else the CPU's. */
static td_replica_t *use_for_store(td_handle_t *handle, bool is_whole)
{
    td_replica_t *best = NULL;
    int best_merit = 0;
    TD_FOR_EACH_REPLICA (replica, handle) {
        int merit = replica->holder.missing == 0 ? 3 : is_whole ? 1 : -1;
        merit += replica->holder.location != TD_CPU;
        if (!td_replica_is_remote(replica) && merit > best_merit) {
            best = replica;
            best_merit = merit;
        }
    }
    return best != NULL ? use(best) : td_replica_use(handle, TD_CPU);
}

td_status_t td_handle_store(td_handle_t *handle, td_interval_t span, const uintptr_t *word)
{
    size_t size = td_interval_size(span), whole = td_interval_size(handle->directory.span);
    td_replica_t *best = NULL;
    for (bool is_granted = false; !is_granted;) {
        best = handle->failure == TD_OK ? use_for_store(handle, size == whole) : NULL;
        if (best == NULL) {
            return handle->failure != TD_OK ? handle->failure : TD_ERR_NO_MEMORY;
        }
        is_granted = td_replica_try_acquire(best, span, TD_OVERWRITE);
        td_replica_release(best);
        if (!is_granted) {
            td_handle_wait(handle);
        }
    }
    /* A running kernel may be waiting for the bytes. */
    TD_FOR_EACH_REPLICA (replica, handle) {
        if (replica == best || (!td_replica_is_remote(replica) && replica->holder.missing == size &&
                                (replica->users > 0 || size <= whole / 2))) {
            td_directory_complete(&replica->holder, span, handle->directory.version);
            td_transfer_in(replica, span, word);
        }
    }
    return TD_OK;
}
