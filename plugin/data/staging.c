#include "data/staging.h"

#include "data/lock.h"
#include "data/range.h"

typedef struct {
    const td_binding_t *binding;
    int device;
    td_block_t *blocks; /* where the device sees each buffer */
} stage_t;

static char *address_of(const stage_t *stage, td_value_t value)
{
    uintptr_t base =
        value.buffer == TD_NO_BUFFER ? 0 : (uintptr_t)stage->blocks[value.buffer].address;
    return (char *)(base + value.offset);
}

static td_status_t place_buffer(const td_buffer_t *buffer, int device, td_block_t *block)
{
    if (buffer->kind == TD_BUFFER_INPUT) {
        return td_input_replica(buffer->input, device, &block->address);
    }
    if (buffer->kind == TD_BUFFER_RESIDENT) {
        block->address = buffer->range->replica.address;
        return TD_OK;
    }
    if (buffer->kind == TD_BUFFER_DIRECT && device == TD_CPU) {
        block->address = buffer->host;
        return TD_OK;
    }
    td_status_t status = td_block_create(device, (uintptr_t)buffer->host, buffer->size, block);
    if (status == TD_OK && buffer->needs_content) {
        status = td_memory_write(device, block->address, buffer->host, buffer->size);
    }
    return status;
}

static td_status_t copy_piece(const stage_t *stage, const td_piece_t *piece)
{
    const td_buffer_t *buffer = &stage->binding->buffers[piece->begin.buffer];
    char *host = buffer->host + piece->begin.offset, *copy = address_of(stage, piece->begin);
    if (buffer->kind != TD_BUFFER_RESIDENT) {
        return copy == host ? TD_OK : td_memory_read(stage->device, host, copy, piece->size);
    }
    td_interval_t span = {(uintptr_t)host, (uintptr_t)host + piece->size};
    td_data_lock();
    td_status_t status = piece->direction == TD_MAP_TO ? td_range_copy_in(buffer->range, span)
                                                       : td_range_copy_out(buffer->range, span);
    td_data_unlock();
    return status;
}

static td_status_t copy_pieces(const stage_t *stage, unsigned direction)
{
    td_status_t status = TD_OK;
    for (size_t i = 0; i < stage->binding->count.pieces && status == TD_OK; i++) {
        const td_piece_t *piece = &stage->binding->pieces[i];
        status = piece->direction == direction ? copy_piece(stage, piece) : TD_OK;
    }
    return status;
}

static td_status_t attach(const stage_t *stage, const td_pointer_t *pointer)
{
    const td_buffer_t *holder = &stage->binding->buffers[pointer->slot.buffer];
    uintptr_t target = (uintptr_t)address_of(stage, pointer->target);
    if (holder->kind != TD_BUFFER_RESIDENT) {
        return td_memory_write(stage->device, address_of(stage, pointer->slot), &target,
                               sizeof target);
    }
    if (pointer->target.buffer == TD_NO_BUFFER) {
        return TD_OK; /* it may hold a device address that the program stored */
    }
    td_data_lock();
    td_status_t status =
        td_range_attach(holder->range, (uintptr_t)holder->host + pointer->slot.offset, target);
    td_data_unlock();
    return status;
}

/* The host must get its own pointer back with the struct around it. */
static td_status_t detach(const stage_t *stage, const td_pointer_t *pointer)
{
    if (stage->binding->buffers[pointer->slot.buffer].kind == TD_BUFFER_RESIDENT) {
        return TD_OK;
    }
    return td_memory_write(stage->device, address_of(stage, pointer->slot), &pointer->host_value,
                           sizeof pointer->host_value);
}

static td_status_t for_pointers(const stage_t *stage,
                                td_status_t (*action)(const stage_t *, const td_pointer_t *))
{
    td_status_t status = TD_OK;
    for (size_t i = 0; i < stage->binding->count.pointers && status == TD_OK; i++) {
        status = action(stage, &stage->binding->pointers[i]);
    }
    return status;
}

td_status_t td_binding_run(const td_binding_t *binding, int device,
                           td_status_t (*run)(void *context, void **arguments), void *context)
{
    td_block_t blocks[binding->count.buffers + 1];
    void *arguments[binding->count.parameters + 1];
    const stage_t stage = {binding, device, blocks};

    td_status_t status = TD_OK;
    size_t placed = 0;
    for (; placed < binding->count.buffers && status == TD_OK; placed++) {
        blocks[placed] = (td_block_t){0};
        status = place_buffer(&binding->buffers[placed], device, &blocks[placed]);
    }
    for (size_t i = 0; i < binding->count.parameters && status == TD_OK; i++) {
        arguments[i] = address_of(&stage, binding->parameters[i]);
    }
    status = status == TD_OK ? copy_pieces(&stage, TD_MAP_TO) : status;
    status = status == TD_OK ? for_pointers(&stage, attach) : status;
    status = status == TD_OK ? run(context, arguments) : status;
    status = status == TD_OK ? for_pointers(&stage, detach) : status;
    status = status == TD_OK ? copy_pieces(&stage, TD_MAP_FROM) : status;
    while (placed > 0) {
        td_block_destroy(device, blocks[--placed]);
    }
    return status;
}
