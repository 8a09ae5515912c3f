#include "data/descriptor.h"

#include "data/input.h"
#include "data/traffic.h"
#include "data/transfers.h"

static struct {
    td_plan_t plan, saved;
    td_spans_t spans;
} scratch;

static void add_piece(td_pieces_t *pieces, size_t index, const td_buffer_t *buffer,
                      td_interval_t span)
{
    TD_ARRAY_PUSH(pieces, (td_piece_t){{index, span.begin - td_buffer_span(buffer).begin},
                                       td_interval_size(span)});
}

/* Outputs will land in the main replica, so no eviction may have to copy there meanwhile. */
static bool save_before_writing(td_replica_t *main, td_interval_t span)
{
    bool is_saved = true;
    scratch.saved.count = 0;
    td_directory_plan(&main->handle->directory, &main->holder, span, &scratch.saved);
    for (size_t i = 0; i < scratch.saved.count; i++) {
        is_saved &= td_replica_is_remote((td_replica_t *)scratch.saved.items[i].source) ||
                    td_replica_try_acquire(main, scratch.saved.items[i].span, TD_READ);
    }
    return is_saved;
}

/* The other rank can decline an input only as a whole. If an unanswered offer has much of it, the
 * answer is worth waiting for. */
static bool would_travel_twice(const td_replica_t *sharer, td_interval_t span)
{
    enum { NOTABLE = 256 << 10 };
    td_interval_t both = td_interval_overlap(sharer->offered, span);
    return both.begin + NOTABLE < both.end && !td_interval_contains(sharer->offered, span);
}

/* Returns whether the main replica has all of the region that the other rank lacks. */
static bool gather(td_manifest_t *manifest, size_t index, const td_buffer_t *buffer,
                   td_region_t region)
{
    td_handle_t *handle = buffer->handle;
    td_replica_t *main = td_replica_main(handle), *sharer = manifest->sources[index].sharer;
    bool changes = region.is_written && td_buffer_changes(buffer);
    if (td_handle_is_claimed(handle, region.span) ||
        (changes && (handle->transfers > 0 || handle->waiters > 0 ||
                     !save_before_writing(main, region.span)))) {
        return false;
    }
    scratch.plan.count = 0;
    if (sharer != NULL) {
        td_holder_lacks(&sharer->holder, region.span, &manifest->descriptors[index].changed);
        td_directory_plan(&handle->directory, &sharer->holder, region.span, &scratch.plan);
    } else if (!handle->directory.is_blank) {
        TD_ARRAY_PUSH(&scratch.plan, (td_copy_t){&main->holder, region.span});
    }
    bool is_at_hand = true;
    for (size_t i = 0; i < scratch.plan.count; i++) {
        is_at_hand &= td_replica_try_acquire(main, scratch.plan.items[i].span, TD_READ) &&
                      (sharer == NULL || !would_travel_twice(sharer, scratch.plan.items[i].span));
        add_piece(&manifest->inputs, index, buffer, scratch.plan.items[i].span);
    }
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
static void add_outputs(td_manifest_t *manifest, size_t index, td_buffer_t *buffer,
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
    bool is_resident = buffer->kind == TD_BUFFER_RESIDENT;
    bool returns_all = !leaves_result || descriptor->id == 0 ||
                       (!is_resident && td_buffer_successor(buffer) == NULL);
    size_t staying = 0;
    scratch.spans.count = 0;
    TD_FOR_EACH_REGION (region, buffer) {
        staying += region.is_written ? td_interval_size(region.span) : 0;
        if (region.is_written && returns_all) {
            TD_ARRAY_PUSH(&scratch.spans, region.span);
        } else if (region.is_written && is_resident && piece_count == 0) {
            td_range_predict_reads(buffer->resident.range, region.span, &scratch.spans);
        }
    }
    for (size_t i = 0; i < piece_count && is_resident && !returns_all; i++) {
        TD_ARRAY_PUSH(&scratch.spans, td_piece_span(buffer, piece[i]));
    }
    for (size_t i = 0; i < scratch.spans.count; i++) {
        add_piece(&manifest->outputs, index, buffer, scratch.spans.items[i]);
        staying -= td_interval_size(scratch.spans.items[i]);
    }
    descriptor->is_owned = staying > 0;
    td_buffer_claim(buffer, true);
}

static void describe(td_manifest_t *manifest, const td_binding_t *binding,
                     const td_variable_t *module_variables, bool leaves_results)
{
    for (size_t i = 0; i < manifest->inputs.count; i++) {
        td_piece_t input = manifest->inputs.items[i];
        td_replica_t *sharer = manifest->sources[input.begin.buffer].sharer;
        if (sharer != NULL && input.size > td_interval_size(sharer->offered)) {
            sharer->offered = td_piece_span(&binding->buffers[input.begin.buffer], input);
        }
    }
    const td_piece_t *piece = binding->pieces, *end = piece + binding->count.pieces;
    for (size_t i = 0; i < manifest->count; i++) {
        td_buffer_t *buffer = &binding->buffers[i];
        const td_replica_t *sharer = manifest->sources[i].sharer;
        manifest->descriptors[i] = (td_descriptor_t){
            .address = (uintptr_t)buffer->host,
            .size = buffer->size,
            .id = sharer != NULL ? sharer->id : 0,
            .incarnation = sharer != NULL ? sharer->incarnation : 0,
            .changed = manifest->descriptors[i].changed,
            .has_footprint = buffer->has_footprint,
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
    td_buffer_t *next = td_buffer_successor(buffer);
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
            .sharer =
                td_buffer_is_kept(buffer) ? td_sharer_use(buffer->handle, manifest->rank) : NULL};
        manifest->descriptors[i].changed = 0;
        if (buffer->handle != NULL) {
            manifest->sources[i].bytes = td_replica_main(buffer->handle)->block.address;
            manifest->sources[i].content =
                (td_content_t){buffer->handle->id, buffer->handle->directory.version};
        }
        TD_FOR_EACH_REGION (region, buffer) {
            if (buffer->handle != NULL) {
                is_ready &= gather(manifest, i, buffer, region);
            } else if (buffer->needs_content) {
                add_piece(&manifest->inputs, i, buffer, region.span);
            }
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

static void note_answer(const td_manifest_t *manifest)
{
    for (size_t i = 0; i < manifest->count; i++) {
        if (manifest->sources[i].sharer != NULL) {
            manifest->sources[i].sharer->offered = (td_interval_t){0, 0};
        }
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

void td_manifest_accept(const td_manifest_t *manifest)
{
    if (!has_handles(manifest)) {
        return;
    }
    td_data_lock();
    note_answer(manifest);
    for (size_t i = 0; i < manifest->count; i++) {
        if (sharer_of(manifest, i) != NULL) {
            td_sharer_confirm(sharer_of(manifest, i), manifest->sources[i].incarnation);
        } else if (manifest->descriptors[i].id != 0) {
            td_sharers_disown(manifest->rank, manifest->descriptors[i].id);
        }
    }
    for (size_t i = 0; i < manifest->inputs.count; i++) {
        td_piece_t piece = manifest->inputs.items[i];
        const td_descriptor_t *descriptor = &manifest->descriptors[piece.begin.buffer];
        td_replica_t *sharer = sharer_of(manifest, piece.begin.buffer);
        if (sharer != NULL) {
            td_directory_mention(&sharer->handle->directory, &sharer->holder,
                                 td_descriptor_span(descriptor, piece), descriptor->version);
        }
    }
    td_data_unlock();
}

static void end_absence(td_manifest_t *manifest, const td_binding_t *binding)
{
    TD_FOR_EACH_BUFFER (buffer, binding) {
        if (buffer->handle != NULL && td_buffer_changes(buffer)) {
            td_buffer_claim(buffer, false);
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
    note_answer(manifest);
    for (size_t i = 0; i < manifest->count && may_yet_run; i++) {
        if (sharer_of(manifest, i) != NULL) {
            td_sharer_replace(sharer_of(manifest, i));
        }
    }
    end_absence(manifest, binding);
    td_data_unlock();
}

/* The rank may have evicted its replica since, if it has returned all of the result. */
static void record_result(const td_manifest_t *manifest, size_t index, const td_buffer_t *buffer)
{
    td_replica_t *main = td_replica_main(buffer->handle), *sharer = sharer_of(manifest, index);
    bool is_there = sharer != NULL && sharer->incarnation == manifest->sources[index].incarnation;
    main->filling = td_handle_new_id();
    TD_FOR_EACH_REGION (region, buffer) {
        if (region.is_written) {
            td_directory_write(&buffer->handle->directory, &(is_there ? sharer : main)->holder,
                               region.span);
        }
    }
    if (is_there && manifest->descriptors[index].is_owned) {
        td_sharer_own(sharer);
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
            record_result(manifest, buffer - binding->buffers, buffer);
        }
    }
    for (size_t i = 0; i < manifest->outputs.count; i++) {
        const td_buffer_t *buffer = &binding->buffers[manifest->outputs.items[i].begin.buffer];
        if (buffer->handle != NULL) {
            td_directory_t *directory = &buffer->handle->directory;
            td_directory_complete(&td_replica_main(buffer->handle)->holder,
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
