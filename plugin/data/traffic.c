#include "data/traffic.h"

#include "data/hazards.h"
#include "data/input.h"

#include <math.h>

/* Waiting for a fetch takes about as long as copying this much. */
enum { FETCH_AS_BYTES = 512 << 10 };

/* Pointers differ between tasks, and so a buffer with any travels with each. */
bool td_buffer_is_kept(const td_buffer_t *buffer)
{
    return buffer->handle != NULL && buffer->size > TD_LARGEST_UNKEPT && !buffer->holds_pointers &&
           (buffer->kind != TD_BUFFER_RESIDENT || !buffer->is_written ||
            buffer->resident.range->attachments.root == NULL);
}

td_buffer_t *td_buffer_successor(const td_buffer_t *buffer)
{
    return buffer->size > TD_LARGEST_UNKEPT ? td_hazards_next_in_chain(buffer) : NULL;
}

/* Of the buffer's regions. The replica may be NULL. */
static size_t lacks(const td_replica_t *replica, const td_buffer_t *buffer)
{
    if (replica == NULL || !buffer->has_footprint) {
        return replica == NULL ? td_buffer_bytes(buffer) : replica->holder.missing;
    }
    size_t bytes = 0;
    TD_FOR_EACH_REGION (region, buffer) {
        bytes += td_holder_lacks(&replica->holder, region.span, NULL);
    }
    return bytes;
}

/* What the best of this rank's replicas lacks. */
static size_t away(const td_buffer_t *buffer)
{
    size_t least = td_buffer_bytes(buffer);
    TD_FOR_EACH_REPLICA (replica, buffer->handle) {
        size_t bytes = td_replica_is_remote(replica) ? least : lacks(replica, buffer);
        least = bytes < least ? bytes : least;
    }
    return least;
}

/* The location of the owner, or else the accelerator, that holds most of one buffer; or 0. */
static int best_holder(const td_binding_t *binding, bool is_owner)
{
    int location = 0;
    size_t most = 0;
    TD_FOR_EACH_BUFFER (buffer, binding) {
        if (is_owner ? buffer->handle == NULL : buffer->kind != TD_BUFFER_RESIDENT) {
            continue;
        }
        TD_FOR_EACH_REPLICA (replica, buffer->handle) {
            if (is_owner ? !replica->is_owner
                         : td_replica_is_remote(replica) || replica->holder.location == TD_CPU) {
                continue;
            }
            size_t all = td_buffer_bytes(buffer), held = all - lacks(replica, buffer);
            if (held > most && (!buffer->has_footprint || held > all / 2)) {
                most = held;
                location = replica->holder.location;
            }
        }
    }
    return location;
}

int td_binding_owner(const td_binding_t *binding)
{
    int location = td_sharers_have_owners() ? best_holder(binding, true) : 0;
    return location > 0 ? location - TD_FIRST_RANK : TD_NO_RANK;
}

int td_binding_warm_device(const td_binding_t *binding)
{
    int location = binding->resident_count > 0 ? best_holder(binding, false) : 0;
    return location > 0 ? location : TD_NO_DEVICE;
}

void td_binding_prefetch(const td_binding_t *binding)
{
    TD_FOR_EACH_BUFFER (buffer, binding) {
        TD_FOR_EACH_REGION (region, buffer) {
            if (buffer->handle != NULL && td_sharers_owner(buffer->handle) != TD_NO_RANK) {
                td_handle_prefetch(buffer->handle, region.span);
            }
        }
    }
}

/* How many tasks a byte of a replica is likely to serve before the host needs all of the range.
 * Data that has been used for long will be used for long. */
static double reuse_of(const td_history_t *history)
{
    return fmax(1, history->earlier_uses > 0 ? fmax(history->earlier_uses, history->uses)
                                             : 2 * history->uses);
}

static void measure_resident(const td_buffer_t *buffer, const td_replica_t *sharer, size_t missing,
                             td_traffic_t *traffic)
{
    const td_range_t *range = buffer->resident.range;
    bool is_kept = td_buffer_is_kept(buffer), is_owner = sharer != NULL && sharer->is_owner;
    double reuse = is_kept ? reuse_of(&range->history) : 1;
    size_t all = td_buffer_bytes(buffer), written = 0, back = 0;
    size_t elsewhere = td_sharers_owner(buffer->handle) != TD_NO_RANK ? away(buffer) : 0;
    size_t recalled = !is_owner ? 0 : elsewhere < all - missing ? elsewhere : all - missing;
    size_t bytes = missing + (elsewhere - recalled < missing ? elsewhere - recalled : missing);
    bool is_new = missing > all / 2;
    TD_FOR_EACH_REGION (region, buffer) {
        written += region.is_written ? td_interval_size(region.span) : 0;
        back += !region.is_written ? 0
                : is_kept          ? td_range_predict_reads(range, region.span, NULL)
                                   : td_interval_size(region.span);
    }
    traffic->out += bytes;
    traffic->spent += is_new ? (size_t)((double)bytes / reuse) : bytes;
    traffic->recalled += recalled;
    traffic->is_at_home |= written > 0
                               ? !is_new && sharer != NULL
                               : is_owner && (buffer->has_footprint ? !is_new && recalled > 0
                                                                    : buffer->handle->users == 1);
    traffic->back += back;
    if (back < written && (!is_owner || is_new)) {
        size_t wait = FETCH_AS_BYTES * written / buffer->size;
        traffic->back += (size_t)((double)(written - back + wait) / reuse);
        traffic->fetched += range->history.earlier_uses > 0 ? (size_t)((double)written / reuse) : 0;
        traffic->settled += is_new ? bytes : 0;
    }
}

td_traffic_t td_traffic_of(const td_binding_t *binding, int rank, bool spends_inputs)
{
    td_traffic_t traffic = {0};
    TD_FOR_EACH_BUFFER (buffer, binding) {
        const td_replica_t *sharer =
            td_buffer_is_kept(buffer) ? td_sharer_at(buffer->handle, rank) : NULL;
        bool has_content =
            buffer->handle != NULL ? !buffer->handle->directory.is_blank : buffer->needs_content;
        size_t missing = has_content ? lacks(sharer, buffer) : 0;
        if (buffer->kind == TD_BUFFER_RESIDENT) {
            measure_resident(buffer, sharer, missing, &traffic);
            continue;
        }
        bool is_shared = buffer->kind == TD_BUFFER_INPUT && td_buffer_is_kept(buffer) &&
                         missing > buffer->size / 2;
        traffic.out += missing;
        traffic.spent += !spends_inputs ? 0
                         : is_shared    ? missing / td_input_holds(buffer->handle)
                                        : missing;
        if (sharer != NULL && sharer->is_owner) {
            traffic.recalled += buffer->size;
            traffic.is_at_home = true;
        }
    }
    for (size_t i = 0; i < binding->count.pieces; i++) {
        td_piece_t piece = binding->pieces[i];
        traffic.back +=
            td_buffer_successor(&binding->buffers[piece.begin.buffer]) == NULL ? piece.size : 0;
    }
    return traffic;
}
