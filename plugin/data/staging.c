#include "data/staging.h"

#include "data/lock.h"
#include "data/range.h"
#include "data/room.h"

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
    *block = (td_block_t){0};
    if (buffer->kind == TD_BUFFER_INPUT) {
        return td_input_pin(buffer->input, device, &block->address);
    }
    if (buffer->kind == TD_BUFFER_RESIDENT) {
        block->address = buffer->range->replica.address;
        return TD_OK;
    }
    if (buffer->kind == TD_BUFFER_DIRECT && device == TD_CPU) {
        block->address = buffer->host;
        return TD_OK;
    }
    return td_block_create(device, (uintptr_t)buffer->host, buffer->size, block);
}

static void give_back(const stage_t *stage, size_t buffers)
{
    for (size_t i = 0; i < buffers; i++) {
        if (stage->binding->buffers[i].kind == TD_BUFFER_INPUT) {
            td_input_unpin(stage->binding->buffers[i].input, stage->device);
        }
        td_block_destroy(stage->device, stage->blocks[i]);
    }
}

static td_status_t place_buffers(void *context)
{
    const stage_t *stage = context;
    for (size_t i = 0; i < stage->binding->count.buffers; i++) {
        td_status_t status =
            place_buffer(&stage->binding->buffers[i], stage->device, &stage->blocks[i]);
        if (status != TD_OK) {
            give_back(stage, i);
            return status;
        }
    }
    return TD_OK;
}

static td_status_t fill_buffers(const stage_t *stage)
{
    td_status_t status = TD_OK;
    for (size_t i = 0; i < stage->binding->count.buffers && status == TD_OK; i++) {
        const td_buffer_t *buffer = &stage->binding->buffers[i];
        if (buffer->kind == TD_BUFFER_INPUT) {
            status = td_input_fill(buffer->input, stage->device);
        } else if (buffer->needs_content && stage->blocks[i].allocation != NULL) {
            status = td_memory_write(stage->device, stage->blocks[i].address, buffer->host,
                                     buffer->size);
        }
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
    stage_t stage = {binding, device, blocks};
    td_status_t status = td_room_enter(device, place_buffers, &stage);
    if (status != TD_OK) {
        return status;
    }
    for (size_t i = 0; i < binding->count.parameters; i++) {
        arguments[i] = address_of(&stage, binding->parameters[i]);
    }
    status = fill_buffers(&stage);
    status = status == TD_OK ? copy_pieces(&stage, TD_MAP_TO) : status;
    status = status == TD_OK ? for_pointers(&stage, attach) : status;
    status = status == TD_OK ? run(context, arguments) : status;
    status = status == TD_OK ? for_pointers(&stage, detach) : status;
    status = status == TD_OK ? copy_pieces(&stage, TD_MAP_FROM) : status;
    give_back(&stage, binding->count.buffers);
    td_room_leave(device);
    return status;
}
