#include "data/range.h"

#include "data/input.h"
#include "data/search.h"
#include "data/transfers.h"

#include <search.h>
#include <stdlib.h>

td_range_t *td_range_create(td_interval_t span, uintptr_t origin)
{
    td_range_t *range = td_allocate(sizeof *range);
    *range = (td_range_t){.span = span, .origin = origin, .serial = td_handle_new_id()};
    td_handle_init(&range->handle, span, TD_CPU);
    td_list_init(&range->hazards.waiting);
    return range;
}

void td_range_destroy(td_range_t *range)
{
    td_handle_clear(&range->handle);
    if (range->history.readback != NULL) {
        td_readback_clear(range->history.readback);
        free(range->history.readback);
    }
    free(range->extrema);
    tdestroy(range->attachments.root, free);
    free(range);
}

td_attachment_t *td_range_attachment_from(const td_range_t *range, uintptr_t host)
{
    return (td_attachment_t *)td_intervals_from(&range->attachments, host);
}

td_attachment_t *td_range_attachment_at(td_range_t *range, uintptr_t host_slot)
{
    td_interval_t slot = {host_slot, host_slot + sizeof(void *)};
    td_attachment_t *attachment = (td_attachment_t *)td_intervals_find(&range->attachments, slot);
    if (attachment == NULL) {
        attachment = td_allocate(sizeof *attachment);
        *attachment = (td_attachment_t){.slot = slot};
        td_intervals_add(&range->attachments, &attachment->slot);
    }
    return attachment;
}

static void note_host_access(td_range_t *range, td_interval_t span)
{
    td_history_t *history = &range->history;
    if (history->uses > 0 && td_interval_size(span) > td_range_size(range) / 2) {
        history->earlier_uses = history->uses;
        history->uses = 0;
    }
}

td_status_t td_range_copy_in(td_range_t *range, td_interval_t span)
{
    note_host_access(range, span);
    td_status_t status = TD_OK;
    for (td_interval_t rest = span, part;
         status == TD_OK && td_intervals_next_outside(&range->attachments, &rest, &part);) {
        status = td_handle_store(&range->handle, part, NULL);
    }
    td_search_note_write(range, span);
    return status;
}

void td_range_copy_out_of(td_range_t *range, td_replica_t *source, td_interval_t span)
{
    td_inputs_outdate(span);
    for (td_interval_t part; td_intervals_next_outside(&range->attachments, &span, &part);) {
        td_transfer_out(source, part);
    }
}

void td_range_note_read(td_range_t *range, td_interval_t span)
{
    td_history_t *history = &range->history;
    if (history->writes > 0 && td_transfers_have_peers()) {
        if (history->readback == NULL) {
            history->readback = td_allocate_zeroed(1, sizeof *history->readback);
        }
        td_readback_note(history->readback, span, history->writes,
                         td_directory_limit(&range->handle.directory) / 2);
    }
}

size_t td_range_predict_reads(const td_range_t *range, td_interval_t written, td_spans_t *spans)
{
    const td_history_t *history = &range->history;
    return history->readback != NULL ? td_readback_predict(history->readback, history->writes,
                                                           td_range_size(range), written, spans)
                                     : 0;
}

void td_range_copy_out(td_range_t *range, td_interval_t span)
{
    if (span.begin == span.end) {
        return;
    }
    note_host_access(range, span);
    td_range_note_read(range, span);
    td_replica_t *source = td_handle_source(&range->handle, span);
    if (source != NULL) {
        td_range_copy_out_of(range, source, span);
    }
}

td_status_t td_range_fill_slot(td_range_t *range, td_attachment_t *attachment)
{
    td_status_t status = td_handle_store(&range->handle, attachment->slot, &attachment->host_value);
    attachment->patched_filling = 0;
    return status;
}

void td_range_patch(td_range_t *range, td_replica_t *replica, td_attachment_t *attachment,
                    uintptr_t value)
{
    while (range->handle.transfers > 0) { /* perhaps of this very pointer */
        td_handle_wait(&range->handle);
    }
    if (attachment->patched_filling != replica->filling || attachment->patched_value != value) {
        attachment->patched_filling = replica->filling;
        attachment->patched_value = value;
        td_transfer_in(replica, attachment->slot, &value);
    }
}
