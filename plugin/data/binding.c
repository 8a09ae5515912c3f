#include "data/binding.h"

#include "data/hazards.h"
#include "data/input.h"
#include "data/reach.h"
#include "data/resident.h"
#include "support/pool.h"

#include <stdlib.h>
#include <string.h>

/* Outputs up to this size start from the host's bytes everywhere, as they do in place. */
enum { LARGEST_PRESERVED = 4096 };

/* Enough for two sections and a few scalars. Taken under the data lock. */
static td_pool_t small_bindings = {.size = 568};

/* A `tofrom` section that the kernel only reads becomes an input, which tasks can share. It keeps
 * its place in the order of the tasks that write there. */
static bool is_needless_output(const td_operand_t *operand)
{
    return operand->range == NULL && (operand->modes & TD_WRITES) == 0 &&
           (operand->flags & TD_MAP_TO) != 0 && (operand->flags & TD_MAP_FROM) != 0 &&
           !td_hazards_is_queued(operand->span);
}

static void drop_needless_outputs(td_builder_t *builder)
{
    for (size_t i = 0; i < builder->buffers.count; i++) {
        td_operand_t *operand = &builder->buffers.items[i];
        if (is_needless_output(operand)) {
            operand->flags = (operand->flags & ~(unsigned)TD_MAP_FROM) | TD_MAP_UNWRITTEN;
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < builder->pieces.count; i++) {
        td_piece_t piece = builder->pieces.items[i];
        if ((builder->buffers.items[piece.begin.buffer].flags & TD_MAP_UNWRITTEN) == 0) {
            builder->pieces.items[kept++] = piece;
        }
    }
    builder->pieces.count = kept;
}

static void add_to_outputs(td_binding_t *binding, td_piece_t piece, const td_operand_t *operand)
{
    td_buffer_t *buffer = &binding->buffers[piece.begin.buffer];
    TD_FOR_EACH_REGION (region, buffer) {
        /* With a footprint, what it reads counts too, so that it still finds its predecessor's. */
        td_interval_t span = buffer->has_footprint ? region.span : td_piece_span(buffer, piece);
        buffer->hazard = (td_host_hazard_t){
            .span =
                buffer->hazard.owner != NULL ? td_interval_hull(buffer->hazard.span, span) : span,
            .owner = binding};
    }
    /* Where that is cheap, a kernel that looks at the address sees one of a device. */
    bool is_observed = buffer->size <= LARGEST_PRESERVED &&
                       ((operand->modes & TD_KEEPS) != 0 || operand->is_pointee);
    if (piece.size == buffer->size && !buffer->holds_pointers && !is_observed) {
        buffer->kind = TD_BUFFER_DIRECT;
    }
    buffer->needs_content |= buffer->size <= LARGEST_PRESERVED;
}

/* Appends what the kernel may write of the piece. */
static void add_piece(td_binding_t *binding, td_piece_t piece)
{
    const td_buffer_t *buffer = &binding->buffers[piece.begin.buffer];
    TD_FOR_EACH_REGION (region, buffer) {
        td_interval_t span = td_interval_overlap(region.span, td_piece_span(buffer, piece));
        if (!buffer->has_footprint || (region.is_written && span.begin < span.end)) {
            binding->pieces[binding->count.pieces++] =
                (td_piece_t){{piece.begin.buffer, span.begin - td_buffer_span(buffer).begin},
                             td_interval_size(span)};
        }
    }
}

static td_variable_t *variable_of(const td_range_t *range, const td_traits_t *traits)
{
    uintptr_t offset = (uintptr_t)range->handle.variable - (uintptr_t)traits->module_variables;
    return offset < traits->module_variable_count * sizeof *range->handle.variable
               ? range->handle.variable
               : NULL;
}

static td_buffer_t settle(const td_operand_t *operand, const td_traits_t *traits, char **room)
{
    td_buffer_t buffer = {.host = (char *)operand->span.begin,
                          .size = td_operand_size(operand),
                          .kind = TD_BUFFER_STAGED,
                          .needs_content = (operand->flags & TD_MAP_TO) != 0,
                          .is_written =
                              (operand->modes & TD_WRITES) != 0 && !operand->is_untouched_by_writes,
                          .has_footprint = operand->has_footprint,
                          .holds_pointers = operand->holds_pointers,
                          .hazard = {.owner = NULL}};
    if (operand->reduction.width != 0) {
        buffer.kind = TD_BUFFER_DIRECT;
        buffer.host = td_memory_align_like(*room, operand->span.begin, buffer.size);
        buffer.needs_content = true;
        buffer.hazard = (td_host_hazard_t){.span = operand->span,
                                           .total = (char *)operand->span.begin,
                                           .range = operand->range,
                                           .reduction = operand->reduction};
        td_reduction_start(operand->reduction, buffer.host, buffer.size);
        *room = buffer.host + buffer.size;
    } else if (operand->range != NULL) {
        buffer.kind = TD_BUFFER_RESIDENT;
        buffer.variable = variable_of(operand->range, traits);
        buffer.resident.range = operand->range;
        buffer.handle = &operand->range->handle;
    } else if (td_operand_is_snapshot(operand)) {
        char *snapshot = td_memory_align_like(*room, operand->span.begin, buffer.size);
        buffer.kind = TD_BUFFER_DIRECT;
        buffer.host = memcpy(snapshot, buffer.host, buffer.size);
        *room = snapshot + buffer.size;
    } else if ((operand->flags & (TD_MAP_TO | TD_MAP_FROM)) == TD_MAP_TO) {
        buffer.precedes_writers = (operand->flags & TD_MAP_UNWRITTEN) != 0;
        if (!operand->holds_pointers) {
            if ((operand->flags & TD_MAP_ALWAYS) != 0) {
                td_inputs_outdate(operand->span);
            }
            buffer.kind = TD_BUFFER_INPUT;
            buffer.handle = td_input_acquire(operand->span);
        }
    }
    return buffer;
}

static size_t size_of(td_binding_counts_t count, size_t extra_bytes)
{
    return sizeof(td_binding_t) + count.buffers * sizeof(td_buffer_t) +
           count.parameters * sizeof(td_value_t) + count.pointers * sizeof(td_pointer_t) +
           count.pieces * sizeof(td_piece_t) + count.regions * sizeof(td_region_t) + extra_bytes;
}

static td_binding_t *lay_out(td_binding_t *binding, td_binding_counts_t count)
{
    *binding = (td_binding_t){
        .count = count, .device = TD_NO_DEVICE, .buffers = (td_buffer_t *)(binding + 1)};
    binding->parameters = (td_value_t *)(binding->buffers + count.buffers);
    binding->pointers = (td_pointer_t *)(binding->parameters + count.parameters);
    binding->pieces = (td_piece_t *)(binding->pointers + count.pointers);
    binding->regions = (td_region_t *)(binding->pieces + count.pieces);
    return binding;
}

td_binding_t *td_binding_allocate(td_binding_counts_t count)
{
    td_binding_t *binding = lay_out(td_allocate(size_of(count, 0)), count);
    memset(binding->buffers, 0, count.buffers * sizeof(td_buffer_t));
    return binding;
}

static void add_annex(td_binding_t *binding, td_annex_t annex)
{
    size_t last = binding->count.buffers - 1;
    binding->buffers[last] = (td_buffer_t){.host = annex.bytes,
                                           .size = annex.size,
                                           .kind = TD_BUFFER_DIRECT,
                                           .needs_content = annex.is_input,
                                           .is_written = !annex.is_input};
    if (!annex.is_input) {
        add_piece(binding, (td_piece_t){{last, 0}, annex.size});
    }
}

td_binding_t *td_binding_finish(const td_builder_t *builder, td_annex_t annex)
{
    /* A border of a region may cut a piece in two. */
    td_binding_counts_t count = {builder->buffers.count + (annex.size > 0),
                                 builder->parameters.count, builder->pointers.count,
                                 builder->pieces.count + builder->regions.count + (annex.size > 0),
                                 builder->regions.count};
    size_t snapshot_bytes = 0;
    for (size_t i = 0; i < builder->buffers.count; i++) {
        const td_operand_t *operand = &builder->buffers.items[i];
        size_t size = td_operand_size(operand);
        bool is_own = td_operand_is_snapshot(operand) || operand->reduction.width != 0;
        snapshot_bytes += is_own ? size + td_memory_alignment(size) : 0;
    }
    size_t size = size_of(count, snapshot_bytes);
    bool is_pooled = size <= small_bindings.size;
    td_binding_t *binding =
        lay_out(is_pooled ? td_pool_allocate(&small_bindings) : td_allocate(size), count);
    binding->is_pooled = is_pooled;
    binding->tied_for = builder->verdict.tie != TD_TIE_NONE ? builder->verdict.stay : TD_MAY_MOVE;
    binding->resident_count = count.buffers - builder->first_resident;
    char *room = (char *)(binding->regions + count.regions);
    for (size_t i = 0; i < builder->buffers.count; i++) {
        binding->buffers[i] = settle(&builder->buffers.items[i], builder->traits, &room);
    }
    for (size_t i = 0; i < count.parameters; i++) {
        binding->parameters[i] = builder->parameters.items[i];
    }
    for (size_t i = 0; i < count.pointers; i++) {
        binding->pointers[i] = builder->pointers.items[i];
    }
    for (size_t i = 0; i < count.regions; i++) {
        binding->regions[i] = builder->regions.items[i];
    }
    td_binding_link_regions(binding);
    binding->count.pieces = 0;
    for (size_t i = 0; i < builder->pieces.count; i++) {
        td_piece_t piece = builder->pieces.items[i];
        size_t buffer = piece.begin.buffer;
        add_piece(binding, piece);
        if (td_buffer_is_part(&binding->buffers[buffer])) {
            binding->buffers[buffer].hazard.owner = binding;
        } else if (buffer < builder->first_resident) {
            add_to_outputs(binding, piece, &builder->buffers.items[buffer]);
        }
    }
    if (annex.size > 0) {
        add_annex(binding, annex);
    }
    return binding;
}

td_builder_t *td_binding_begin(const td_maps_t *maps, int environment, const td_traits_t *traits,
                               unsigned wishes, td_verdict_t *verdict_p)
{
    td_resident_prepare_kernel(environment, maps);
    td_builder_t *builder = NULL;
    do {
        builder = td_builder_start(maps, environment, false);
        builder->traits = traits;
        builder->wishes = wishes;
    } while (!td_reach_complete(builder));
    drop_needless_outputs(builder);
    *verdict_p = builder->verdict;
    return builder;
}

td_binding_t *td_binding_create_shared(const td_maps_t *maps, int *device_p)
{
    static const td_traits_t none;
    td_builder_t *builder = td_builder_start(maps, 0, true);
    builder->traits = &none;
    for (size_t i = 0; i < builder->parameters.count; i++) {
        if (builder->parameters.items[i].buffer == TD_NO_BUFFER) {
            td_builder_note_device_pointer(builder, builder->parameters.items[i].offset, NULL);
        }
    }
    *device_p = builder->verdict.device;
    return td_binding_finish(builder, (td_annex_t){0});
}

void td_binding_discard(td_binding_t *binding)
{
    TD_FOR_EACH_BUFFER (buffer, binding) {
        if (buffer->kind == TD_BUFFER_INPUT) {
            td_input_release(buffer->handle);
        }
    }
    td_binding_release(binding);
}

void td_binding_release(td_binding_t *binding)
{
    if (binding->is_pooled) {
        td_pool_free(&small_bindings, binding);
    } else {
        free(binding);
    }
}

size_t td_binding_bytes(const td_binding_t *binding)
{
    size_t bytes = 0;
    for (size_t i = 0; i < binding->count.buffers; i++) {
        bytes += binding->buffers[i].size;
    }
    return bytes;
}

size_t td_buffer_bytes(const td_buffer_t *buffer)
{
    size_t bytes = 0;
    TD_FOR_EACH_REGION (region, buffer) {
        bytes += td_interval_size(region.span);
    }
    return bytes;
}

void td_buffer_claim(td_buffer_t *buffer, bool is_on)
{
    buffer->handle->absent_writers += buffer->has_footprint ? 0 : is_on ? 1 : -1;
    for (size_t i = 0; i < buffer->region_count; i++) {
        td_region_t *at = &buffer->regions[i];
        if (at->is_written && is_on) {
            td_intervals_add(&buffer->handle->claims, &at->span);
        } else if (at->is_written) {
            td_intervals_remove(&buffer->handle->claims, &at->span);
        }
    }
}

void td_binding_link_regions(td_binding_t *binding)
{
    for (size_t i = binding->count.regions; i > 0; i--) {
        td_buffer_t *buffer = &binding->buffers[binding->regions[i - 1].buffer];
        buffer->regions = &binding->regions[i - 1];
        buffer->region_count++;
    }
}
