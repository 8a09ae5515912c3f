#include "transport/wire.h"

#include "support/log.h"

#include <string.h>

/* Far above what a compiler emits, and small enough for arrays on the stack. */
enum { MOST_ITEMS = 1 << 16 };

static size_t padded(size_t size)
{
    return (size + 7) & ~(size_t)7;
}

void td_wire_put(td_writer_t *writer, const void *item, size_t size)
{
    if (size == 0) {
        return;
    }
    size_t end = writer->size + padded(size);
    if (end > writer->capacity) {
        writer->capacity = 2 * end + 256;
        writer->bytes = td_reallocate(writer->bytes, writer->capacity);
    }
    memset(writer->bytes + end - 8, 0, 8);
    memcpy(writer->bytes + writer->size, item, size);
    writer->size = end;
}

const void *td_wire_get(td_reader_t *reader, size_t size)
{
    size_t left = reader->end - reader->next;
    if (size > left || padded(size) > left) {
        return NULL;
    }
    const void *item = reader->next;
    reader->next += padded(size);
    return item;
}

size_t td_wire_put_offer(td_writer_t *writer, td_kernel_id_t kernel, const td_task_t *task)
{
    const td_binding_t *data = task->data;
    td_wire_task_t head;
    memset(&head, 0, sizeof head);
    head.kernel = kernel;
    head.launch = task->launch;
    head.count = data->count;
    head.affinity = task->affinity;
    td_wire_put(writer, &head, sizeof head);

    const td_buffer_t *end = data->buffers + data->count.buffers;
    for (const td_buffer_t *buffer = data->buffers; buffer < end; buffer++) {
        bool is_kept = buffer->kind == TD_BUFFER_INPUT && !td_wire_is_inline(buffer->size);
        td_wire_buffer_t entry = {(uintptr_t)buffer->host, buffer->size,
                                  is_kept ? td_input_id(buffer->input) : 0, buffer->needs_content};
        td_wire_put(writer, &entry, sizeof entry);
    }
    td_wire_put(writer, data->parameters, data->count.parameters * sizeof *data->parameters);
    td_wire_put(writer, data->pointers, data->count.pointers * sizeof *data->pointers);
    td_wire_put(writer, data->pieces, data->count.pieces * sizeof *data->pieces);

    size_t content = 0;
    for (const td_buffer_t *buffer = data->buffers; buffer < end; buffer++) {
        if (buffer->needs_content && td_wire_is_inline(buffer->size)) {
            td_wire_put(writer, buffer->host, buffer->size);
            content += buffer->size;
        }
    }
    return content;
}

static bool is_value(const td_offer_t *offer, td_value_t value)
{
    return value.buffer == TD_NO_BUFFER || value.buffer < offer->task->count.buffers;
}

static bool is_writable(const td_offer_t *offer, td_value_t begin, uint64_t size)
{
    if (begin.buffer >= offer->task->count.buffers) {
        return false;
    }
    const td_wire_buffer_t *buffer = &offer->buffers[begin.buffer];
    return buffer->input_id == 0 && begin.offset <= buffer->size &&
           size <= buffer->size - begin.offset;
}

static bool is_consistent(const td_offer_t *offer)
{
    td_binding_counts_t count = offer->task->count;
    bool valid = offer->task->affinity < TD_AFFINITIES;
    for (size_t i = 0; i < count.parameters; i++) {
        valid &= is_value(offer, offer->parameters[i]);
    }
    for (size_t i = 0; i < count.pointers; i++) {
        valid &= is_writable(offer, offer->pointers[i].slot, sizeof(void *)) &&
                 is_value(offer, offer->pointers[i].target);
    }
    for (size_t i = 0; i < count.pieces; i++) {
        valid &= is_writable(offer, offer->pieces[i].begin, offer->pieces[i].size) &&
                 offer->pieces[i].direction == TD_MAP_FROM;
    }
    return valid;
}

static bool skip_contents(const td_offer_t *offer, td_reader_t *reader)
{
    for (size_t i = 0; i < offer->task->count.buffers; i++) {
        const td_wire_buffer_t *buffer = &offer->buffers[i];
        bool is_inline = td_wire_is_inline(buffer->size);
        if (buffer->size >> 47 != 0 || (is_inline && buffer->input_id != 0) ||
            (is_inline && buffer->needs_content && td_wire_get(reader, buffer->size) == NULL)) {
            return false;
        }
    }
    return true;
}

td_status_t td_wire_get_offer(td_reader_t *reader, td_offer_t *offer_p)
{
    td_offer_t offer = {.task = td_wire_get(reader, sizeof *offer.task)};
    if (offer.task == NULL) {
        return TD_ERR_INVALID;
    }
    td_binding_counts_t count = offer.task->count;
    if ((count.buffers | count.parameters | count.pointers | count.pieces) >= MOST_ITEMS) {
        return TD_ERR_INVALID;
    }
    offer.buffers = td_wire_get(reader, count.buffers * sizeof *offer.buffers);
    offer.parameters = td_wire_get(reader, count.parameters * sizeof *offer.parameters);
    offer.pointers = td_wire_get(reader, count.pointers * sizeof *offer.pointers);
    offer.pieces = td_wire_get(reader, count.pieces * sizeof *offer.pieces);
    offer.contents = *reader;
    if (offer.buffers == NULL || offer.parameters == NULL || offer.pointers == NULL ||
        offer.pieces == NULL || !skip_contents(&offer, reader) || !is_consistent(&offer)) {
        return TD_ERR_INVALID;
    }
    *offer_p = offer;
    return TD_OK;
}
