#include "data/transfers.h"

#include "data/lock.h"
#include "support/array.h"

#include <stdlib.h>

typedef struct {
    td_replica_t *replica;
    td_interval_t span;
    enum { INWARD, OUTWARD, POINTER } kind;
    uintptr_t value;
} transfer_t;

typedef TD_ARRAY(transfer_t) transfers_t;

/* By the thread that holds the lock. */
static transfers_t noted;

static void run(transfer_t transfer)
{
    char *bytes = transfer.kind == POINTER ? (char *)&transfer.value : (char *)transfer.span.begin;
    td_status_t status = transfer.kind == OUTWARD
                             ? td_replica_read(transfer.replica, transfer.span, bytes)
                             : td_replica_write(transfer.replica, transfer.span, bytes);
    if (status != TD_OK) {
        td_fatal("%zu bytes of the mapped data at %p cannot be copied %s accelerator %d: %s",
                 transfer.span.end - transfer.span.begin, (void *)transfer.span.begin,
                 transfer.kind == OUTWARD ? "from" : "to",
                 transfer.replica->device - TD_FIRST_ACCELERATOR, td_status_text(status));
    }
}

static void note(transfer_t transfer)
{
    td_replica_t *replica = transfer.replica;
    if (replica->device == TD_CPU) {
        run(transfer);
        return;
    }
    td_replica_begin_copy(replica);
    TD_ARRAY_PUSH(&noted, transfer);
}

void td_transfer_span(td_replica_t *replica, td_interval_t span, bool is_inward)
{
    note((transfer_t){replica, span, is_inward ? INWARD : OUTWARD, 0});
}

void td_transfer_pointer(td_replica_t *replica, td_interval_t slot, uintptr_t value)
{
    note((transfer_t){replica, slot, POINTER, value});
}

bool td_transfers_run(void)
{
    if (noted.count == 0) {
        return false;
    }
    transfers_t own = noted;
    noted = (transfers_t){0};
    for (size_t i = 0; i < own.count; i++) {
        own.items[i].replica->range->is_copying = true;
    }
    td_data_unlock();
    for (size_t i = 0; i < own.count; i++) {
        run(own.items[i]);
    }
    td_data_lock();
    for (size_t i = 0; i < own.count; i++) {
        td_replica_end_copy(own.items[i].replica);
    }
    free(own.items);
    return true;
}
