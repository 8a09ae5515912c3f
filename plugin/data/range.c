#include "data/range.h"

#include "data/away.h"
#include "data/input.h"
#include "data/lock.h"
#include "data/replica.h"
#include "data/search.h"
#include "data/transfers.h"
#include "support/log.h"

#include <search.h>
#include <stdlib.h>

td_range_t *td_range_create(td_interval_t span, uintptr_t origin)
{
    td_range_t *range = td_allocate(sizeof *range);
    *range = (td_range_t){.span = span,
                          .origin = origin,
                          .serial = td_range_new_visit(),
                          .content_id = td_content_id_new(),
                          .is_blank = true,
                          .away_rank = TD_NO_RANK};
    td_list_init(&range->turns.waiting);
    return range;
}

void td_range_destroy(td_range_t *range)
{
    td_away_forget(range);
    td_replicas_destroy(range);
    tdestroy(range->attachments.root, free);
    free(range);
}

void td_range_release(td_range_t *range)
{
    if (--range->users == 0) {
        td_data_signal();
    }
}

uint64_t td_range_new_visit(void)
{
    static uint64_t last;
    return ++last;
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

/* Copies the span piecewise, around the attached pointers. */
static void copy(td_replica_t *replica, td_interval_t span, bool is_inward)
{
    while (span.begin < span.end) {
        const td_attachment_t *next = td_range_attachment_from(replica->range, span.begin);
        td_interval_t part = {
            span.begin, next != NULL && next->slot.begin < span.end ? next->slot.begin : span.end};
        if (part.begin < part.end) {
            td_transfer_span(replica, part, is_inward);
        }
        span.begin = next != NULL ? next->slot.end : span.end;
    }
}

/* Leaves valid those replicas that are worth keeping current through a write of this size. */
static td_status_t prepare_write(td_range_t *range, size_t size)
{
    bool is_whole = size == td_range_size(range) && range->attachments.root == NULL;
    td_away_await(range, !is_whole);
    td_replica_t *best = td_replica_of_choice(range);
    if (best == NULL) {
        return TD_ERR_NO_MEMORY;
    }
    for (td_replica_t *replica = range->replicas; replica != NULL; replica = replica->next) {
        replica->is_valid &= replica->users > 0 || size <= td_range_size(range) / 2;
    }
    best->is_valid = true;
    td_away_forget(range);
    range->is_blank = false;
    return TD_OK;
}

static void note_host_access(td_range_t *range)
{
    range->earlier_tasks = range->tasks > 0 ? range->tasks : range->earlier_tasks;
    range->tasks = 0;
}

td_status_t td_range_copy_in(td_range_t *range, td_interval_t span)
{
    note_host_access(range);
    td_status_t status =
        span.begin < span.end ? prepare_write(range, span.end - span.begin) : TD_OK;
    td_search_note_write(range, span);
    for (td_replica_t *at = range->replicas; at != NULL && status == TD_OK; at = at->next) {
        if (at->is_valid) {
            copy(at, span, true);
        }
    }
    return status;
}

void td_range_copy_out(td_range_t *range, td_interval_t span)
{
    note_host_access(range);
    td_away_await(range, true);
    td_replica_t *source = td_replica_nearest(range); /* none if the range is blank */
    if (source != NULL && span.begin < span.end) {
        td_inputs_outdate(span);
        copy(source, span, false);
    }
}

td_status_t td_range_fill_slot(td_range_t *range, td_attachment_t *attachment)
{
    td_status_t status = prepare_write(range, sizeof(void *));
    attachment->patched_filling = 0;
    for (td_replica_t *at = range->replicas; at != NULL && status == TD_OK; at = at->next) {
        if (at->is_valid) {
            td_replica_patch(at, attachment, attachment->host_value);
        }
    }
    return status;
}
