#include "data/descriptor.h"

#include "data/hazards.h"
#include "data/input.h"
#include "data/transfers.h"

/* Waiting for a fetch takes about as long as copying this much. */
enum { FETCH_AS_BYTES = 512 << 10 };

static struct {
    td_plan_t plan;
    td_spans_t spans;
} scratch;

/* Pointers differ between tasks, and so a buffer with any travels with each. */
static bool is_kept(const td_buffer_t *buffer)
{
    return buffer->handle != NULL && buffer->size > TD_LARGEST_UNKEPT && !buffer->holds_pointers &&
           (buffer->kind != TD_BUFFER_RESIDENT || !buffer->is_written ||
            buffer->resident.range->attachments.root == NULL);
}

static td_buffer_t *next_in_chain(const td_buffer_t *buffer)
{
    return buffer->size > TD_LARGEST_UNKEPT ? td_hazards_next_in_chain(buffer) : NULL;
}

static size_t predict_readback(const td_range_t *range, td_spans_t *spans)
{
    const td_history_t *history = &range->history;
    return history->readback != NULL ? td_readback_predict(history->readback, history->writes,
                                                           td_range_size(range), spans)
                                     : 0;
}

/* How many tasks a replica is likely to serve before the host needs all of the range. Data that
 * has been used for long will be used for long. */
static size_t reuse_of(const td_history_t *history)
{
    size_t tasks = history->earlier_tasks > 0 ? history->earlier_tasks : 2 * history->tasks;
    tasks = history->tasks > tasks ? history->tasks : tasks;
    return tasks > 0 ? tasks : 1;
}

static void measure_resident(const td_buffer_t *buffer, int rank, size_t missing,
                             td_traffic_t *traffic)
{
    const td_history_t *history = &buffer->resident.range->history;
    int owner = td_sharers_owner(buffer->handle);
    size_t reuse = is_kept(buffer) ? reuse_of(history) : 1;
    size_t bytes = (owner == TD_NO_RANK || owner == rank ? 1 : 2) * missing;
    bool is_new = missing > buffer->size / 2;
    traffic->out += bytes;
    traffic->spent += is_new ? bytes / reuse : bytes;
    traffic->recalled += owner == rank ? td_replica_main(buffer->handle)->holder.missing : 0;
    traffic->is_at_home |= buffer->is_written
                               ? !is_new && td_sharer_at(buffer->handle, rank) != NULL
                               : owner == rank && buffer->handle->users == 1;
    if (!buffer->is_written) {
        return;
    }
    size_t back = is_kept(buffer) ? predict_readback(buffer->resident.range, NULL) : buffer->size;
    traffic->back += back;
    if (back < buffer->size && owner != rank) {
        traffic->back += (buffer->size - back + FETCH_AS_BYTES) / reuse;
        traffic->fetched += history->earlier_tasks > 0 ? buffer->size / reuse : 0;
        traffic->settled += is_new ? bytes : 0;
    }
}

td_traffic_t td_traffic_of(const td_binding_t *binding, int rank, bool spends_inputs)
{
    td_traffic_t traffic = {0};
    TD_FOR_EACH_BUFFER (buffer, binding) {
        const td_replica_t *sharer = is_kept(buffer) ? td_sharer_at(buffer->handle, rank) : NULL;
        bool has_content =
            buffer->handle != NULL ? !buffer->handle->directory.is_blank : buffer->needs_content;
        size_t missing = sharer != NULL ? sharer->holder.missing : has_content ? buffer->size : 0;
        if (buffer->kind == TD_BUFFER_RESIDENT) {
            measure_resident(buffer, rank, missing, &traffic);
            continue;
        }
        bool is_shared = buffer->kind == TD_BUFFER_INPUT && is_kept(buffer);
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
            next_in_chain(&binding->buffers[piece.begin.buffer]) == NULL ? piece.size : 0;
    }
    return traffic;
}

static void add_piece(td_pieces_t *pieces, size_t index, const td_buffer_t *buffer,
                      td_interval_t span)
{
    TD_ARRAY_PUSH(pieces, (td_piece_t){{index, span.begin - td_buffer_span(buffer).begin},
                                       td_interval_size(span)});
}

/* Returns whether the main replica has all that the other rank lacks. */
static bool gather(td_manifest_t *manifest, size_t index, const td_buffer_t *buffer)
{
    td_handle_t *handle = buffer->handle;
    td_replica_t *main = td_replica_main(handle), *sharer = manifest->sources[index].sharer;
    if (handle->absent_writers > 0 ||
        (td_buffer_changes(buffer) && (handle->transfers > 0 || handle->waiters > 0))) {
        return false;
    }
    scratch.plan.count = 0;
    if (sharer != NULL) {
        td_directory_plan(&handle->directory, &sharer->holder, td_buffer_span(buffer),
                          &scratch.plan);
    } else if (!handle->directory.is_blank) {
        TD_ARRAY_PUSH(&scratch.plan, (td_copy_t){&main->holder, td_buffer_span(buffer)});
    }
    bool is_at_hand = true;
    for (size_t i = 0; i < scratch.plan.count; i++) {
        is_at_hand &= td_replica_try_acquire(main, scratch.plan.items[i].span, TD_READ);
        add_piece(&manifest->inputs, index, buffer, scratch.plan.items[i].span);
    }
    manifest->sources[index].bytes = main->block.address;
    manifest->sources[index].content = (td_content_t){handle->id, handle->directory.version};
    return is_at_hand;
}

/* What `always` copies back from a range that the kernel only reads is taken from this rank. */
static bool gather_pieces(const td_binding_t *binding)
{
    bool is_at_hand = true;
    for (size_t i = 0; i < binding->count.pieces; i++) {
        const td_buffer_t *buffer = &binding->buffers[binding->pieces[i].begin.buffer];
        if (buffer->kind == TD_BUFFER_RESIDENT && !buffer->is_written) {
            is_at_hand &=
                td_replica_try_acquire(td_replica_main(buffer->handle),
                                       td_piece_span(buffer, binding->pieces[i]), TD_READ);
        }
    }
    return is_at_hand;
}

/* The task's own pieces are in the order of their buffers, and start at `piece`. */
static void add_outputs(td_manifest_t *manifest, size_t index, const td_buffer_t *buffer,
                        bool leaves_result, const td_piece_t *piece, size_t piece_count)
{
    td_descriptor_t *descriptor = &manifest->descriptors[index];
    if (buffer->handle == NULL) {
        for (size_t i = 0; i < piece_count; i++) {
            TD_ARRAY_PUSH(&manifest->outputs, piece[i]);
        }
        return;
    }
    if (!td_buffer_changes(buffer)) {
        return;
    }
    scratch.spans.count = 0;
    size_t back = 0;
    if (!leaves_result || descriptor->id == 0 ||
        (buffer->kind != TD_BUFFER_RESIDENT && next_in_chain(buffer) == NULL)) {
        back = buffer->size;
        TD_ARRAY_PUSH(&scratch.spans, td_buffer_span(buffer));
    } else if (buffer->kind == TD_BUFFER_RESIDENT && piece_count > 0) {
        for (size_t i = 0; i < piece_count; i++) {
            back += piece[i].size;
            TD_ARRAY_PUSH(&scratch.spans, td_piece_span(buffer, piece[i]));
        }
    } else if (buffer->kind == TD_BUFFER_RESIDENT) {
        back = predict_readback(buffer->resident.range, &scratch.spans);
    }
    for (size_t i = 0; i < scratch.spans.count; i++) {
        add_piece(&manifest->outputs, index, buffer, scratch.spans.items[i]);
    }
    descriptor->is_owned = back < buffer->size;
    buffer->handle->absent_writers++;
}

static void describe(td_manifest_t *manifest, const td_binding_t *binding,
                     const td_variable_t *module_variables, bool leaves_results)
{
    const td_piece_t *piece = binding->pieces, *end = piece + binding->count.pieces;
    for (size_t i = 0; i < manifest->count; i++) {
        const td_buffer_t *buffer = &binding->buffers[i];
        const td_replica_t *sharer = manifest->sources[i].sharer;
        manifest->descriptors[i] = (td_descriptor_t){
            .address = (uintptr_t)buffer->host,
            .size = buffer->size,
            .id = sharer != NULL ? sharer->id : 0,
            .base = sharer != NULL ? sharer->version : 0,
            .version = manifest->sources[i].content.version,
            .variable = buffer->variable != NULL ? 1 + (buffer->variable - module_variables) : 0,
            .is_written = buffer->is_written || td_buffer_changes(buffer),
            .is_input = buffer->kind == TD_BUFFER_INPUT};
        const td_piece_t *first = piece;
        while (piece < end && piece->begin.buffer == i) {
            piece++;
        }
        add_outputs(manifest, i, buffer, leaves_results, first, piece - first);
    }
}

static void release_sharers(td_manifest_t *manifest)
{
    for (size_t i = 0; i < manifest->count; i++) {
        if (manifest->sources[i].sharer != NULL) {
            td_sharer_release(manifest->sources[i].sharer);
            manifest->sources[i].sharer = NULL;
        }
    }
}

/* The output gets a handle, and so can stay on the other rank for the next task. */
static void link_chain(td_buffer_t *buffer)
{
    td_buffer_t *next = next_in_chain(buffer);
    if (next != NULL && next->handle == NULL) {
        if (buffer->handle == NULL) {
            buffer->handle = td_input_create(td_buffer_span(buffer), buffer->needs_content);
        }
        next->handle = td_input_retain(buffer->handle);
    }
}

bool td_manifest_fill(td_manifest_t *manifest, const td_binding_t *binding,
                      const td_variable_t *module_variables, bool leaves_results)
{
    manifest->inputs.count = manifest->outputs.count = 0;
    td_data_lock();
    bool is_ready = true;
    for (size_t i = 0; i < manifest->count; i++) {
        td_buffer_t *buffer = &binding->buffers[i];
        if (leaves_results) {
            link_chain(buffer);
        }
        manifest->sources[i] = (td_source_buffer_t){
            .bytes = buffer->host,
            .sharer = is_kept(buffer) ? td_sharer_use(buffer->handle, manifest->rank) : NULL};
        if (buffer->handle != NULL) {
            is_ready &= gather(manifest, i, buffer);
        } else if (buffer->needs_content) {
            add_piece(&manifest->inputs, i, buffer, td_buffer_span(buffer));
        }
    }
    is_ready = is_ready && gather_pieces(binding);
    if (is_ready) {
        describe(manifest, binding, module_variables, leaves_results);
    } else {
        release_sharers(manifest);
    }
    td_data_unlock();
    return is_ready;
}

/* NULL if it has been replaced. */
static td_replica_t *sharer_of(const td_manifest_t *manifest, size_t index)
{
    td_replica_t *sharer = manifest->sources[index].sharer;
    return sharer != NULL && sharer->id == manifest->descriptors[index].id ? sharer : NULL;
}

void td_manifest_accept(const td_manifest_t *manifest)
{
    for (size_t i = 0; i < manifest->count; i++) {
        const td_descriptor_t *descriptor = &manifest->descriptors[i];
        if (descriptor->id == 0) {
            continue;
        }
        td_data_lock();
        td_replica_t *sharer = sharer_of(manifest, i);
        if (sharer != NULL) {
            td_sharer_update(sharer, descriptor->version);
        } else {
            td_sharers_disown(manifest->rank, descriptor->id);
        }
        td_data_unlock();
    }
}

static bool has_handles(const td_manifest_t *manifest)
{
    for (size_t i = 0; i < manifest->count; i++) {
        if (manifest->sources[i].content.handle != 0) {
            return true;
        }
    }
    return false;
}

static void end_absence(td_manifest_t *manifest, const td_binding_t *binding)
{
    TD_FOR_EACH_BUFFER (buffer, binding) {
        if (buffer->handle != NULL && td_buffer_changes(buffer)) {
            buffer->handle->absent_writers--;
        }
    }
    release_sharers(manifest);
    td_data_signal();
}

void td_manifest_cancel(td_manifest_t *manifest, const td_binding_t *binding, bool may_yet_run)
{
    if (!has_handles(manifest)) {
        return;
    }
    td_data_lock();
    for (size_t i = 0; i < manifest->count && may_yet_run; i++) {
        if (sharer_of(manifest, i) != NULL) {
            td_sharer_replace(sharer_of(manifest, i));
        }
    }
    end_absence(manifest, binding);
    td_data_unlock();
}

static void record_result(const td_manifest_t *manifest, size_t index, td_handle_t *handle)
{
    td_replica_t *main = td_replica_main(handle), *sharer = sharer_of(manifest, index);
    main->filling = td_handle_new_id();
    if (sharer != NULL) {
        td_sharer_write(sharer, manifest->descriptors[index].is_owned);
    } else {
        td_directory_write(&handle->directory, &main->holder, handle->directory.span);
    }
}

void td_manifest_finish(td_manifest_t *manifest, const td_binding_t *binding)
{
    if (!has_handles(manifest)) {
        return;
    }
    td_data_lock();
    TD_FOR_EACH_BUFFER (buffer, binding) {
        if (buffer->handle != NULL && td_buffer_changes(buffer)) {
            record_result(manifest, buffer - binding->buffers, buffer->handle);
            td_sharers_settle(buffer->handle);
        }
    }
    for (size_t i = 0; i < manifest->outputs.count; i++) {
        const td_buffer_t *buffer = &binding->buffers[manifest->outputs.items[i].begin.buffer];
        if (buffer->handle != NULL) {
            td_directory_t *directory = &buffer->handle->directory;
            td_directory_complete(directory, &td_replica_main(buffer->handle)->holder,
                                  td_piece_span(buffer, manifest->outputs.items[i]),
                                  directory->version);
        }
    }
    for (size_t i = 0; i < binding->count.pieces; i++) {
        const td_buffer_t *buffer = &binding->buffers[binding->pieces[i].begin.buffer];
        if (buffer->kind == TD_BUFFER_RESIDENT) {
            td_range_copy_out_of(buffer->resident.range, td_replica_main(buffer->handle),
                                 td_piece_span(buffer, binding->pieces[i]));
        }
    }
    end_absence(manifest, binding);
    td_data_unlock();
}
