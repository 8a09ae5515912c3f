#include "data/range.h"

#include "data/input.h"
#include "data/lock.h"
#include "support/log.h"

#include <search.h>
#include <stdlib.h>

/* Copies the span piecewise, around the attached pointers. */
static td_status_t copy(const td_range_t *range, td_interval_t span, bool to_device)
{
    td_status_t status = TD_OK;
    while (span.begin < span.end && status == TD_OK) {
        const td_interval_t *slot = td_intervals_from(&range->attachments, span.begin);
        uintptr_t stop = slot != NULL && slot->begin < span.end ? slot->begin : span.end;
        if (span.begin < stop) {
            char *host = (char *)span.begin, *replica = td_range_address(range, span.begin);
            status = to_device ? td_memory_write(range->device, replica, host, stop - span.begin)
                               : td_memory_read(range->device, host, replica, stop - span.begin);
        }
        span.begin = slot != NULL ? slot->end : span.end;
    }
    return status;
}

td_status_t td_range_copy_in(const td_range_t *range, td_interval_t span)
{
    return copy(range, span, true);
}

td_status_t td_range_copy_out(const td_range_t *range, td_interval_t span)
{
    td_inputs_outdate(span);
    return copy(range, span, false);
}

td_status_t td_range_attach(td_range_t *range, uintptr_t host_slot, uintptr_t device_value)
{
    td_interval_t *slot = td_allocate(sizeof *slot);
    *slot = (td_interval_t){host_slot, host_slot + sizeof device_value};
    if (td_intervals_add(&range->attachments, slot) != NULL) {
        free(slot);
    }
    return td_memory_write(range->device, td_range_address(range, host_slot), &device_value,
                           sizeof device_value);
}

void td_range_destroy(td_range_t *range)
{
    tdestroy(range->attachments.root, free);
    td_block_destroy(range->device, range->replica);
    free(range);
}

void td_range_release(td_range_t *range)
{
    td_data_lock();
    if (--range->tasks == 0) {
        td_data_signal();
    }
    td_data_unlock();
}
