#include "data/replica.h"

#include "data/away.h"
#include "data/lock.h"
#include "data/reservation.h"
#include "data/transfers.h"
#include "support/log.h"

#include <stdlib.h>

/* Those that can be evicted, by device and oldest first. All zeros until first used. */
static td_link_t idle[TD_MAX_DEVICES];

/* Those that will join them soon, since they are only being allocated or copied. */
static unsigned in_transit[TD_MAX_DEVICES];

static bool is_evictable(const td_replica_t *replica)
{
    return replica->users == 0 && replica->device != TD_CPU && replica->block.allocation != NULL;
}

td_replica_t *td_replica_on(const td_range_t *range, int device)
{
    td_replica_t *replica = range->replicas;
    while (replica != NULL && replica->device != device) {
        replica = replica->next;
    }
    return replica;
}

td_replica_t *td_replica_nearest(const td_range_t *range)
{
    td_replica_t *nearest = NULL;
    for (td_replica_t *replica = range->replicas; replica != NULL; replica = replica->next) {
        if (replica->is_valid && (nearest == NULL || replica->device == TD_CPU)) {
            nearest = replica;
        }
    }
    return nearest;
}

static int merit(const td_replica_t *replica)
{
    return replica == NULL ? -1 : 2 * replica->is_valid + (replica->device != TD_CPU);
}

td_replica_t *td_replica_of_choice(td_range_t *range)
{
    td_replica_t *best = NULL;
    for (td_replica_t *replica = range->replicas; replica != NULL; replica = replica->next) {
        best = merit(replica) > merit(best) ? replica : best;
    }
    if (best == NULL && (best = td_replica_acquire(range, TD_CPU)) != NULL) {
        td_replica_release(best);
    }
    return best;
}

static td_replica_t *add(td_range_t *range, int device, td_block_t block)
{
    td_replica_t *replica = td_allocate(sizeof *replica);
    *replica = (td_replica_t){.next = range->replicas,
                              .range = range,
                              .device = device,
                              .block = block,
                              .is_valid = range->is_blank,
                              .filling = td_range_new_visit()};
    return range->replicas = replica;
}

td_replica_t *td_replica_adopt(td_range_t *range, int device, char *address)
{
    return add(range, device, (td_block_t){.address = address});
}

static td_status_t create_block(td_range_t *range, int device, td_block_t *block_p)
{
    if (device == TD_CPU) {
        return td_block_create(device, range->span.begin, td_range_size(range), block_p);
    }
    range->users++;
    in_transit[device]++;
    td_data_unlock();
    td_status_t status = td_block_create(device, range->span.begin, td_range_size(range), block_p);
    td_data_lock();
    in_transit[device]--;
    range->users--;
    td_data_signal();
    return status;
}

td_replica_t *td_replica_acquire(td_range_t *range, int device)
{
    td_block_t block = {0};
    if (td_replica_on(range, device) == NULL && create_block(range, device, &block) != TD_OK) {
        return NULL;
    }
    td_replica_t *replica = td_replica_on(range, device); /* another thread may have been quicker */
    if (replica == NULL) {
        replica = add(range, device, block);
    } else {
        td_block_destroy(device, block);
        if (is_evictable(replica)) {
            td_list_remove(&replica->idle_link);
        }
    }
    replica->users++;
    return replica;
}

void td_replica_release(td_replica_t *replica)
{
    td_link_t *list = &idle[replica->device];
    if (list->next == NULL) {
        td_list_init(list);
    }
    replica->users--;
    if (is_evictable(replica)) {
        td_list_append(list, &replica->idle_link);
    }
}

void td_replica_begin_copy(td_replica_t *replica)
{
    if (is_evictable(replica)) {
        replica->is_in_transit = true;
        in_transit[replica->device]++;
    }
    replica->range->users++;
    td_replica_acquire(replica->range, replica->device);
}

void td_replica_end_copy(td_replica_t *replica)
{
    in_transit[replica->device] -= replica->is_in_transit;
    replica->is_in_transit = false;
    replica->range->is_copying = false;
    replica->range->users--;
    td_replica_release(replica);
    td_data_signal();
}

typedef struct {
    td_range_t *range;
    int device;
    td_replica_t *replica;
} request_t;

static td_status_t try_to_acquire(void *context)
{
    request_t *request = context;
    td_data_lock();
    request->replica = td_replica_acquire(request->range, request->device);
    td_data_unlock();
    return request->replica != NULL ? TD_OK : TD_ERR_NO_MEMORY;
}

td_replica_t *td_replica_insist(td_range_t *range, int device)
{
    request_t request = {range, device, td_replica_acquire(range, device)};
    if (request.replica == NULL) {
        td_data_unlock();
        if (td_reservation_begin(device, try_to_acquire, &request) == TD_OK) {
            td_reservation_end(device);
        }
        td_data_lock();
    }
    return request.replica;
}

static bool is_behind_gate(const td_replica_t *replica)
{
    return td_range_is_displaceable(replica->range) && replica->device != TD_CPU &&
           replica->block.allocation == NULL;
}

static td_status_t transfer(const td_replica_t *replica, td_interval_t span, char *bytes,
                            bool is_inward)
{
    char *address = td_replica_address(replica, span.begin);
    size_t size = span.end - span.begin;
    td_status_t status =
        is_behind_gate(replica) ? td_gate_enter(replica->device, TD_GATE_COPY) : TD_OK;
    if (status == TD_OK) {
        status = is_inward ? td_memory_write(replica->device, address, bytes, size)
                           : td_memory_read(replica->device, bytes, address, size);
    }
    if (is_behind_gate(replica)) {
        td_gate_leave(replica->device, TD_GATE_COPY);
    }
    return status;
}

td_status_t td_replica_write(const td_replica_t *replica, td_interval_t span, const char *bytes)
{
    return transfer(replica, span, (char *)bytes, true);
}

td_status_t td_replica_read(const td_replica_t *replica, td_interval_t span, char *bytes)
{
    return transfer(replica, span, bytes, false);
}

void td_replica_patch(td_replica_t *replica, td_attachment_t *attachment, uintptr_t value)
{
    td_range_t *range = replica->range;
    while (range->is_copying) { /* perhaps this very pointer */
        range->users++;
        td_data_wait();
        td_range_release(range);
    }
    if (attachment->patched_filling != replica->filling || attachment->patched_value != value) {
        attachment->patched_filling = replica->filling;
        attachment->patched_value = value;
        td_transfer_pointer(replica, attachment->slot, value);
    }
}

void td_replica_accept(td_replica_t *replica)
{
    replica->is_valid = true;
    replica->filling = td_range_new_visit();
}

static bool can_copy_directly(const td_replica_t *target, const td_replica_t *source)
{
    return target->device == TD_CPU || source->device == TD_CPU ||
           (target->range->variable == NULL && td_memory_are_peers(target->device, source->device));
}

/* Uses the source, since the lock is let go. */
static td_status_t copy_between(td_replica_t *target, td_replica_t *source)
{
    td_range_t *range = target->range;
    td_replica_begin_copy(source);
    range->is_copying = true;
    td_data_unlock();
    char *to = target->block.address, *from = source->block.address;
    td_status_t status =
        target->device == TD_CPU ? td_replica_read(source, range->span, to)
        : source->device == TD_CPU
            ? td_replica_write(target, range->span, from)
            : td_memory_transfer(target->device, to, source->device, from, td_range_size(range));
    td_data_lock();
    td_replica_end_copy(source);
    if (status == TD_OK) {
        td_replica_accept(target);
    }
    return status;
}

td_status_t td_replica_fill(td_replica_t *replica)
{
    td_range_t *range = replica->range;
    if (!replica->is_valid) {
        td_transfers_run(); /* they may change the source */
    }
    td_away_await(range, true);
    if (replica->is_valid) {
        return TD_OK;
    }
    td_replica_t *source = td_replica_nearest(range);
    if (can_copy_directly(replica, source)) {
        return copy_between(replica, source);
    }
    td_replica_t *on_cpu = td_replica_acquire(range, TD_CPU);
    if (on_cpu == NULL) {
        return TD_ERR_DEVICE; /* not "no memory": this is not the accelerator's */
    }
    td_status_t status = copy_between(on_cpu, source);
    status = status == TD_OK ? copy_between(replica, on_cpu) : status;
    td_replica_release(on_cpu);
    return status;
}

void td_replicas_invalidate(td_range_t *range)
{
    for (td_replica_t *replica = range->replicas; replica != NULL; replica = replica->next) {
        replica->is_valid = false;
    }
    range->is_blank = false;
}

void td_replica_claim(td_replica_t *replica)
{
    td_replicas_invalidate(replica->range);
    td_away_forget(replica->range);
    replica->is_valid = true;
}

static td_replica_t **link_to(const td_replica_t *replica)
{
    td_replica_t **link = &replica->range->replicas;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a replica is in its range's list
    while (*link != replica) {
        link = &(*link)->next;
    }
    return link;
}

static void destroy_at(td_replica_t **link)
{
    td_replica_t *replica = *link;
    *link = replica->next;
    if (is_evictable(replica)) {
        td_list_remove(&replica->idle_link);
    }
    (replica->range->is_handed_out ? td_block_retire : td_block_destroy)(replica->device,
                                                                         replica->block);
    free(replica);
}

void td_replica_abandon(td_replica_t *replica)
{
    td_replica_release(replica);
    if (is_evictable(replica) && (!replica->is_valid || replica->range->is_blank)) {
        destroy_at(link_to(replica));
    }
}

void td_replicas_destroy(td_range_t *range)
{
    while (range->replicas != NULL) {
        destroy_at(&range->replicas);
    }
}

static bool is_dispensable(const td_replica_t *replica)
{
    const td_range_t *range = replica->range;
    for (const td_replica_t *other = range->replicas; other != NULL; other = other->next) {
        if (other != replica && other->is_valid) {
            return true;
        }
    }
    return !replica->is_valid || range->is_blank;
}

static bool evict(td_replica_t *replica)
{
    td_range_t *range = replica->range;
    bool is_saved = true;
    range->users++;
    td_replica_acquire(range, replica->device);
    if (!is_dispensable(replica)) {
        td_replica_t *on_cpu = td_replica_acquire(range, TD_CPU);
        is_saved = on_cpu != NULL && td_replica_fill(on_cpu) == TD_OK;
        if (on_cpu != NULL) {
            td_replica_release(on_cpu);
        }
    }
    td_replica_release(replica);
    if (replica->users == 0 && is_dispensable(replica)) {
        destroy_at(link_to(replica));
    }
    td_range_release(range);
    return is_saved;
}

bool td_replicas_evict_one(int device)
{
    td_data_lock();
    td_link_t *list = &idle[device];
    bool has_changed = list->next != NULL && !td_list_is_empty(list) &&
                       evict(TD_CONTAINER(list->next, td_replica_t, idle_link));
    if (!has_changed && in_transit[device] > 0) {
        td_data_wait();
        has_changed = true;
    }
    td_data_unlock();
    return has_changed;
}
