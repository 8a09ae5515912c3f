#include "data/descriptor.h"

#include "data/away.h"
#include "data/lock.h"
#include "data/replica.h"
#include "support/log.h"

/* Waiting for a fetch takes about as long as copying this much. */
enum { FETCH_AS_BYTES = 512 << 10 };

/* The pieces are in the order of their buffers. */
static bool has_pieces(const td_binding_t *binding, size_t buffer)
{
    size_t end = binding->count.pieces;
    while (end > 0 && binding->pieces[end - 1].begin.buffer > buffer) {
        end--;
    }
    return end > 0 && binding->pieces[end - 1].begin.buffer == buffer;
}

/* Pointers differ between tasks, and so a buffer with any travels with each. */
static bool may_be_kept(const td_binding_t *binding, const td_buffer_t *buffer)
{
    if (buffer->size <= TD_LARGEST_UNKEPT || buffer->holds_pointers) {
        return false;
    }
    if (buffer->kind != TD_BUFFER_RESIDENT) {
        return buffer->kind == TD_BUFFER_INPUT;
    }
    return !buffer->is_written ||
           (buffer->variable == NULL && buffer->turn.range->attachments.root == NULL &&
            !has_pieces(binding, buffer - binding->buffers));
}

static bool is_kept(const td_binding_t *binding, const td_buffer_t *buffer, td_trip_t trip)
{
    return may_be_kept(binding, buffer) && (!buffer->is_written || trip.leaves_results ||
                                            buffer->turn.range->away_rank == trip.rank);
}

static void measure_input(const td_binding_t *binding, const td_buffer_t *buffer, int rank,
                          td_traffic_t *traffic)
{
    bool is_shared = buffer->kind == TD_BUFFER_INPUT && may_be_kept(binding, buffer);
    if (buffer->needs_content && !(is_shared && td_input_has_remote_replica(buffer->input, rank))) {
        traffic->out += buffer->size;
        traffic->spent += buffer->size / (is_shared ? td_input_holds(buffer->input) : 1);
    }
}

/* Whenever the host uses a part, all of it comes back, and the other rank's copy may go stale. */
static void measure_resident(const td_binding_t *binding, const td_buffer_t *buffer, int rank,
                             td_traffic_t *traffic)
{
    const td_range_t *range = buffer->turn.range;
    bool stays_there = may_be_kept(binding, buffer);
    bool is_there = stays_there && td_holders_include(range->holders, rank);
    size_t reuse = stays_there ? td_range_reuse(range) : 1;
    if (!is_there && !range->is_blank) {
        size_t bytes = (range->away_rank == TD_NO_RANK ? 1 : 2) * buffer->size;
        traffic->out += bytes;
        traffic->spent += bytes / reuse;
    }
    if (buffer->is_written && range->away_rank != rank) {
        traffic->back += buffer->size + (stays_there ? FETCH_AS_BYTES : 0);
        traffic->fetched += stays_there && range->earlier_tasks > 0 ? buffer->size / reuse : 0;
    }
}

td_traffic_t td_descriptors_measure(const td_binding_t *binding, int rank, bool spends_inputs)
{
    td_traffic_t traffic = {0};
    for (size_t i = 0; i < binding->count.buffers - binding->resident_count; i++) {
        measure_input(binding, &binding->buffers[i], rank, &traffic);
    }
    traffic.spent = spends_inputs ? traffic.spent : 0;
    TD_FOR_EACH_RESIDENT (buffer, binding) {
        measure_resident(binding, buffer, rank, &traffic);
    }
    for (size_t i = 0; i < binding->count.pieces; i++) {
        traffic.back += binding->pieces[i].size;
    }
    return traffic;
}

typedef enum { READY, LATER, AGAIN } readiness_t;

/* A rank may have dropped its copy, unless that is the only one. */
static readiness_t gather(const td_binding_t *binding, const td_buffer_t *buffer, int rank)
{
    td_range_t *range = buffer->turn.range;
    if (buffer->is_written && range->waiters > 0) {
        return LATER;
    }
    if (range->away_rank == rank && !range->is_fetching && may_be_kept(binding, buffer) &&
        !has_pieces(binding, buffer - binding->buffers)) {
        return READY;
    }
    if (!td_away_is_at_hand(range)) {
        return LATER;
    }
    td_replica_t *replica = td_replica_acquire(range, TD_CPU);
    bool was_valid = replica != NULL && replica->is_valid;
    td_status_t status = replica != NULL ? td_replica_fill(replica) : TD_ERR_NO_MEMORY;
    if (status != TD_OK) {
        td_fatal("cannot send %zu bytes of mapped data: %s", buffer->size, td_status_text(status));
    }
    td_replica_release(replica);
    return was_valid ? READY : AGAIN; /* the lock has been let go */
}

static bool gather_all(const td_binding_t *binding, int rank)
{
    readiness_t worst = AGAIN;
    while (worst == AGAIN) {
        worst = READY;
        TD_FOR_EACH_RESIDENT (buffer, binding) {
            readiness_t readiness = gather(binding, buffer, rank);
            worst = readiness > worst ? readiness : worst;
        }
    }
    return worst == READY;
}

static void pack_resident(const td_binding_t *binding, const td_buffer_t *buffer, td_trip_t trip,
                          td_descriptor_t *descriptor)
{
    td_range_t *range = buffer->turn.range;
    if (range->away_rank == TD_NO_RANK) {
        descriptor->address = (uintptr_t)td_replica_on(range, TD_CPU)->block.address;
    }
    descriptor->needs_content = !range->is_blank;
    if (is_kept(binding, buffer, trip)) {
        descriptor->content_id = range->content_id;
        descriptor->result_id = buffer->is_written ? td_content_id_new() : 0;
    } else {
        descriptor->returns_whole = buffer->is_written;
    }
    range->absent_writers += buffer->is_written;
}

bool td_descriptors_pack(const td_binding_t *binding, const td_variable_t *module_variables,
                         td_trip_t trip, td_descriptor_t *descriptors)
{
    for (size_t i = 0; i < binding->count.buffers; i++) {
        const td_buffer_t *buffer = &binding->buffers[i];
        bool is_kept_input = buffer->kind == TD_BUFFER_INPUT && may_be_kept(binding, buffer);
        descriptors[i] = (td_descriptor_t){
            .address = (uintptr_t)buffer->host,
            .size = buffer->size,
            .content_id = is_kept_input ? td_input_id(buffer->input) : 0,
            .variable = buffer->variable != NULL ? 1 + (buffer->variable - module_variables) : 0,
            .needs_content = buffer->needs_content,
            .is_written = buffer->is_written};
    }
    if (binding->resident_count == 0) {
        return true;
    }
    td_data_lock();
    bool is_ready = gather_all(binding, trip.rank);
    TD_FOR_EACH_RESIDENT (buffer, binding) {
        if (is_ready) {
            pack_resident(binding, buffer, trip, &descriptors[buffer - binding->buffers]);
        }
    }
    td_data_unlock();
    return is_ready;
}

void td_descriptors_note_holder(const td_binding_t *binding, int rank,
                                const td_descriptor_t *descriptors)
{
    for (size_t i = 0; i < binding->count.buffers; i++) {
        const td_buffer_t *buffer = &binding->buffers[i];
        if (descriptors[i].content_id == 0) {
            continue;
        }
        if (buffer->kind == TD_BUFFER_INPUT) {
            td_input_note_remote_replica(buffer->input, rank);
            continue;
        }
        td_data_lock();
        td_range_t *range = buffer->turn.range;
        td_holders_t outdated = NULL;
        td_holders_add(range->content_id == descriptors[i].content_id ? &range->holders : &outdated,
                       rank);
        td_holders_dismiss(&outdated, descriptors[i].content_id, TD_NO_RANK);
        td_data_unlock();
    }
}

static void end_absence(const td_binding_t *binding)
{
    TD_FOR_EACH_RESIDENT (buffer, binding) {
        td_range_t *range = buffer->turn.range;
        range->absent_writers -= buffer->is_written;
        if (range->waiters > 0) {
            td_data_signal();
        }
    }
}

void td_descriptors_cancel(const td_binding_t *binding)
{
    td_data_lock();
    end_absence(binding);
    td_data_unlock();
}

/* Never waits for this thread: the ranges were gathered here, and none has been written since. */
static void copy_out(const td_binding_t *binding)
{
    for (size_t i = 0; i < binding->count.pieces; i++) {
        const td_piece_t *piece = &binding->pieces[i];
        const td_buffer_t *buffer = &binding->buffers[piece->begin.buffer];
        uintptr_t begin = (uintptr_t)buffer->host + piece->begin.offset;
        if (buffer->kind == TD_BUFFER_RESIDENT) {
            td_range_copy_out(buffer->turn.range, (td_interval_t){begin, begin + piece->size});
        }
    }
}

void td_descriptors_unpack(const td_binding_t *binding, int rank,
                           const td_descriptor_t *descriptors)
{
    if (binding->resident_count == 0) {
        return;
    }
    td_data_lock();
    TD_FOR_EACH_RESIDENT (buffer, binding) {
        const td_descriptor_t *descriptor = &descriptors[buffer - binding->buffers];
        if (descriptor->result_id != 0) {
            td_away_leave_at(buffer->turn.range, rank, descriptor->result_id);
        } else if (descriptor->returns_whole) {
            td_replica_t *replica = td_replica_on(buffer->turn.range, TD_CPU);
            td_replica_claim(replica);
            td_replica_accept(replica);
        }
    }
    end_absence(binding);
    copy_out(binding);
    td_data_unlock();
}
