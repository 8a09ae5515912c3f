#include "data/pinning.h"

#include "data/environment.h"
#include "data/transfers.h"
#include "support/array.h"

#include <stdlib.h>

typedef TD_ARRAY(td_range_t *) ranges_t;

static void include(ranges_t *all, td_range_t *range, uint64_t visit, td_stay_t reason)
{
    if (range == NULL || range->is_pin_set || range->mark.visit == visit) {
        return;
    }
    if (range->pin == TD_MAY_MOVE) {
        range->pin = reason;
        td_environments[range->environment].kept++;
    }
    range->mark.visit = visit;
    range->handle.users++;
    TD_ARRAY_PUSH(all, range);
}

/* The use of the replica never ends. */
static td_status_t move_to_home(td_range_t *range)
{
    while (range->hazards.unbound > 0) {
        td_data_wait();
    }
    td_handle_t *handle = &range->handle;
    td_replica_t *replica = td_replica_insist(handle, range->home);
    td_status_t status = replica != NULL ? td_replica_acquire(replica, range->span, TD_READ_WRITE)
                                         : TD_ERR_NO_MEMORY;
    if (handle->is_displaceable && range->home != TD_CPU) {
        td_data_unlock();
        td_variable_reserve(handle->variable, range->home);
        td_data_lock();
    }
    return status;
}

void td_pin_aim(td_range_t *holder, td_attachment_t *attachment, td_range_t *target)
{
    td_range_patch(holder, td_replica_at(&holder->handle, holder->home), attachment,
                   (uintptr_t)td_pin_address(target, attachment->host_value));
}

/* A target that is not on the home device yet was attached meanwhile, by a thread that will aim. */
static void aim_all(td_range_t *range)
{
    for (td_attachment_t *at = td_range_attachment_from(range, 0); at != NULL;
         at = td_range_attachment_from(range, at->slot.end)) {
        td_range_t *target = td_environment_target_of(range->environment, at);
        if (target != NULL && td_replica_at(&target->handle, target->home) != NULL) {
            td_pin_aim(range, at, target);
        }
    }
}

td_status_t td_pin(td_range_t *const *ranges, size_t count, td_stay_t reason)
{
    ranges_t all = {0};
    uint64_t visit = td_handle_new_id();
    for (size_t i = 0; i < count; i++) {
        include(&all, ranges[i], visit, reason);
    }
    for (size_t i = 0; i < all.count; i++) {
        td_range_t *range = all.items[i];
        for (const td_attachment_t *at = td_range_attachment_from(range, 0); at != NULL;
             at = td_range_attachment_from(range, at->slot.end)) {
            include(&all, td_environment_target_of(range->environment, at), visit, reason);
        }
    }
    td_status_t status = TD_OK;
    for (size_t i = 0; i < all.count && status == TD_OK; i++) {
        status = move_to_home(all.items[i]);
    }
    for (size_t i = 0; i < all.count && status == TD_OK; i++) {
        aim_all(all.items[i]);
    }
    td_transfers_run(); /* a task that follows these pointers will not wait for them */
    for (size_t i = 0; i < all.count && status == TD_OK; i++) {
        all.items[i]->is_pin_set = true;
        td_handle_release(&all.items[i]->handle);
    }
    free((void *)all.items);
    return status;
}

td_status_t td_pin_hand_out(td_range_t *range)
{
    td_environments[range->environment].handed_out += !range->handle.is_handed_out;
    range->handle.is_handed_out = true;
    return td_pin(&range, 1, TD_STAY_DEVICE_ADDRESS);
}
