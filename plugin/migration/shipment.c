#include "migration/shipment.h"

#include "support/log.h"
#include "support/settings.h"
#include "task/counters.h"
#include "transport/shm.h"

#include <stdlib.h>
#include <string.h>

typedef struct td_input_copy {
    td_link_t link;
    uint64_t content_id; /* outgoing tasks share the copy of named content */
    size_t uses;
    char bytes[];
} td_input_copy_t;

static td_link_t copies = TD_LIST_EMPTY(copies); /* newest first */

td_shipment_t *td_shipment_create(td_task_t *task, int rank,
                                  void (*on_last_step)(td_countdown_t *steps))
{
    size_t buffers = task->data->count.buffers;
    td_shipment_t *outgoing =
        td_allocate(sizeof *outgoing + buffers * (sizeof *outgoing->descriptors + sizeof(char *)));
    *outgoing = (td_shipment_t){.task = task,
                                .serial = task->uid.serial,
                                .rank = rank,
                                .steps = {1, on_last_step},
                                .buffer_count = buffers,
                                .piece_count = td_wire_piece_count(task->data),
                                .pieces = task->data->pieces,
                                .docked = (char **)(outgoing->descriptors + buffers)};
    td_list_init(&outgoing->age_link);
    return outgoing;
}

static void drop_copies(td_shipment_t *outgoing)
{
    for (size_t i = 0; outgoing->copies != NULL && i < outgoing->buffer_count; i++) {
        td_input_copy_t *copy = outgoing->copies[i];
        if (copy != NULL && --copy->uses == 0) {
            td_list_remove(&copy->link);
            free(copy);
        }
    }
    free((void *)outgoing->copies);
    outgoing->copies = NULL;
}

void td_shipment_destroy(td_shipment_t *outgoing)
{
    td_list_remove(&outgoing->age_link);
    drop_copies(outgoing);
    free(outgoing->outputs);
    if (outgoing->task == NULL) {
        free(outgoing->pieces);
    }
    free(outgoing);
}

static td_input_copy_t *find_copy(uint64_t content_id)
{
    enum { LONGEST_SEARCH = 256 };
    td_link_t *link = copies.next;
    for (int i = 0; content_id != 0 && i < LONGEST_SEARCH && link != &copies; i++) {
        if (TD_CONTAINER(link, td_input_copy_t, link)->content_id == content_id) {
            return TD_CONTAINER(link, td_input_copy_t, link);
        }
        link = link->next;
    }
    return NULL;
}

static bool copy_input(td_shipment_t *outgoing, size_t index)
{
    const td_descriptor_t *descriptor = &outgoing->descriptors[index];
    td_input_copy_t *copy = find_copy(descriptor->content_id);
    if (copy == NULL) {
        copy = malloc(sizeof *copy + descriptor->size);
        if (copy == NULL) {
            return false;
        }
        *copy = (td_input_copy_t){.content_id = descriptor->content_id};
        memcpy(copy->bytes, (const char *)descriptor->address, descriptor->size);
        td_list_prepend(&copies, &copy->link);
    }
    if (outgoing->copies == NULL) {
        outgoing->copies =
            (td_input_copy_t **)td_allocate_zeroed(outgoing->buffer_count, sizeof(void *));
    }
    copy->uses++;
    outgoing->copies[index] = copy;
    return true;
}

static bool may_be_streamed(const td_descriptor_t *descriptor)
{
    return descriptor->needs_content && !td_wire_is_inline(descriptor->size);
}

static const char *content_of(const td_shipment_t *outgoing, size_t index)
{
    return outgoing->copies != NULL && outgoing->copies[index] != NULL
               ? outgoing->copies[index]->bytes
               : (const char *)outgoing->descriptors[index].address;
}

static void send_input(td_shipment_t *outgoing, size_t index, td_berth_t berth)
{
    const td_descriptor_t *descriptor = &outgoing->descriptors[index];
    bool is_in_shm = berth.shm_offset != TD_NOT_IN_SHM;
    char *shm = td_shm_of(outgoing->rank);
    if (is_in_shm && (shm == NULL || !td_shm_holds(berth.shm_offset, descriptor->size))) {
        td_channel_reject(outgoing->rank, "a place outside its dock");
    }
    if (berth.lacks_content && !may_be_streamed(descriptor)) {
        td_channel_reject(outgoing->rank, "a request for an input that the task does not have");
    }
    outgoing->docked[index] = is_in_shm ? shm + berth.shm_offset : NULL;
    if (is_in_shm) {
        td_shm_prepare(outgoing->rank, berth.shm_offset, descriptor->size);
    }
    if (berth.lacks_content && is_in_shm) {
        memcpy(outgoing->docked[index], content_of(outgoing, index), descriptor->size);
        td_channel_send_token(outgoing->rank, TD_STREAM_INPUTS, &outgoing->steps);
        td_counters.bytes_sent += descriptor->size;
    } else if (berth.lacks_content) {
        outgoing->is_exposed |=
            td_config.speculates && outgoing->task != NULL && !copy_input(outgoing, index);
        td_channel_send(outgoing->rank, TD_STREAM_INPUTS, content_of(outgoing, index),
                        descriptor->size, &outgoing->steps);
    }
}

void td_shipment_send_inputs(td_shipment_t *outgoing, td_reader_t *tail)
{
    const td_berth_t *berths = td_wire_get(tail, outgoing->buffer_count * sizeof *berths);
    if (berths == NULL) {
        td_channel_reject(outgoing->rank, "a cut-off answer");
    }
    for (size_t i = 0; i < outgoing->buffer_count; i++) {
        send_input(outgoing, i, berths[i]);
        /* The content may have ended already, and nothing would tell the rank. */
        if (outgoing->task == NULL && outgoing->descriptors[i].content_id != 0) {
            td_channel_post(outgoing->rank, (td_record_t){TD_RECORD_FORGET,
                                                          outgoing->descriptors[i].content_id, 0});
        }
    }
    if (outgoing->task != NULL) {
        td_descriptors_note_holder(outgoing->task->data, outgoing->rank, outgoing->descriptors);
    }
}

/* In the order in which they come: the pieces, and then the buffers, of which some return whole. */
static size_t output_count(const td_shipment_t *outgoing)
{
    return outgoing->piece_count + outgoing->buffer_count;
}

static td_piece_t output_at(const td_shipment_t *outgoing, size_t index)
{
    if (index < outgoing->piece_count) {
        return outgoing->pieces[index];
    }
    const td_descriptor_t *descriptor = &outgoing->descriptors[index - outgoing->piece_count];
    return (td_piece_t){{index - outgoing->piece_count, 0},
                        descriptor->returns_whole ? descriptor->size : 0};
}

static char *home_of(const td_shipment_t *outgoing, td_piece_t output)
{
    return (char *)(outgoing->descriptors[output.begin.buffer].address + output.begin.offset);
}

static void receive(td_shipment_t *outgoing, td_piece_t piece, char *bytes, td_reader_t *tail)
{
    size_t size = piece.size;
    const char *docked = outgoing->docked[piece.begin.buffer];
    if (!td_wire_is_inline(size) && docked != NULL) {
        memcpy(bytes, docked + piece.begin.offset, size);
        td_channel_send_token(outgoing->rank, TD_STREAM_RECEIPTS, &outgoing->steps);
        td_counters.bytes_received += size;
        return;
    }
    if (!td_wire_is_inline(size)) {
        td_channel_receive(outgoing->rank, TD_STREAM_OUTPUTS, bytes, size, &outgoing->steps);
        return;
    }
    const void *content = td_wire_get(tail, size);
    if (content == NULL) {
        td_channel_reject(outgoing->rank, "a cut-off result");
    }
    memcpy(bytes, content, size);
    td_counters.bytes_received += size;
}

static void make_room_for_outputs(td_shipment_t *outgoing)
{
    size_t size = 1;
    for (size_t i = 0; i < output_count(outgoing); i++) {
        size += output_at(outgoing, i).size;
    }
    outgoing->outputs = outgoing->task != NULL ? malloc(size) : td_allocate(size);
    outgoing->is_exposed |= outgoing->outputs == NULL;
}

void td_shipment_receive_outputs(td_shipment_t *outgoing, td_reader_t *tail)
{
    if (td_config.speculates) {
        make_room_for_outputs(outgoing);
    }
    for (size_t i = 0; i < output_count(outgoing); i++) {
        td_piece_t output = output_at(outgoing, i);
        if (output.size > 0) {
            receive(outgoing, output,
                    outgoing->outputs != NULL ? outgoing->outputs + outgoing->result_bytes
                                              : home_of(outgoing, output),
                    tail);
            outgoing->result_bytes += output.size;
        }
    }
}

void td_shipment_land_outputs(const td_shipment_t *outgoing)
{
    const char *next = outgoing->outputs;
    for (size_t i = 0; next != NULL && i < output_count(outgoing); i++) {
        td_piece_t output = output_at(outgoing, i);
        if (output.size > 0) {
            memcpy(home_of(outgoing, output), next, output.size);
            next += output.size;
        }
    }
}

/* The rank may yet accept the offer, and would then run the kernel on whatever it is sent. */
static bool copy_all_inputs(td_shipment_t *outgoing)
{
    for (size_t i = 0; i < outgoing->buffer_count; i++) {
        if (may_be_streamed(&outgoing->descriptors[i]) && !copy_input(outgoing, i)) {
            drop_copies(outgoing);
            return false;
        }
    }
    return true;
}

td_task_t *td_shipment_let_go(td_shipment_t *outgoing)
{
    if (outgoing->is_exposed ||
        (outgoing->stage == TD_OUTGOING_OFFERED && !copy_all_inputs(outgoing))) {
        return NULL;
    }
    td_task_t *task = outgoing->task;
    size_t size = outgoing->piece_count * sizeof *outgoing->pieces;
    outgoing->pieces = memcpy(td_allocate(size + 1), outgoing->pieces, size);
    outgoing->task = NULL;
    td_list_init(td_list_remove(&outgoing->age_link));
    td_descriptors_cancel(task->data);
    return task;
}
