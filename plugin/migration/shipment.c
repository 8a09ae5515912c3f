#include "migration/shipment.h"

#include "support/settings.h"
#include "task/counters.h"
#include "transport/shm.h"

#include <stdlib.h>
#include <string.h>

typedef struct td_input_copy {
    td_link_t link;
    td_content_t content; /* shipments share the copy of a whole handle */
    size_t uses;
    char bytes[];
} td_input_copy_t;

static td_link_t copies = TD_LIST_EMPTY(copies); /* newest first */

size_t td_shipment_size(size_t buffers)
{
    return buffers * (sizeof(td_descriptor_t) + sizeof(td_source_buffer_t) + sizeof(char *));
}

void td_shipment_init(td_shipment_t *shipment, int rank, size_t buffers, void *arrays,
                      void (*on_last_step)(td_countdown_t *steps))
{
    td_descriptor_t *descriptors = arrays;
    td_source_buffer_t *sources = (td_source_buffer_t *)(descriptors + buffers);
    *shipment = (td_shipment_t){.manifest = {.rank = rank,
                                             .count = buffers,
                                             .descriptors = descriptors,
                                             .sources = sources},
                                .steps = {1, on_last_step},
                                .in_shm = (char **)(sources + buffers)};
}

static void drop_copies(td_shipment_t *shipment)
{
    for (size_t i = 0; shipment->copies != NULL && i < shipment->manifest.inputs.count; i++) {
        td_input_copy_t *copy = shipment->copies[i];
        if (copy != NULL && --copy->uses == 0) {
            td_list_remove(&copy->link);
            free(copy);
        }
    }
    free((void *)shipment->copies);
    shipment->copies = NULL;
}

void td_shipment_clear(td_shipment_t *shipment)
{
    drop_copies(shipment);
    free(shipment->outputs);
    free(shipment->manifest.inputs.items);
    free(shipment->manifest.outputs.items);
}

static char *place_of(const td_shipment_t *shipment, td_piece_t piece)
{
    return shipment->manifest.sources[piece.begin.buffer].bytes + piece.begin.offset;
}

static bool is_inline(const td_shipment_t *shipment, const td_pieces_t *pieces, size_t index)
{
    return td_wire_is_inline(shipment->manifest.descriptors, pieces->items[index], pieces->count);
}

static td_input_copy_t *find_copy(td_content_t content)
{
    enum { LONGEST_SEARCH = 256 };
    td_link_t *link = copies.next;
    for (int i = 0; content.handle != 0 && i < LONGEST_SEARCH && link != &copies; i++) {
        td_input_copy_t *copy = TD_CONTAINER(link, td_input_copy_t, link);
        if (td_content_equals(copy->content, content)) {
            return copy;
        }
        link = link->next;
    }
    return NULL;
}

static bool copy_input(td_shipment_t *shipment, size_t index)
{
    const td_manifest_t *manifest = &shipment->manifest;
    td_piece_t piece = manifest->inputs.items[index];
    td_content_t content = piece.size == manifest->descriptors[piece.begin.buffer].size
                               ? manifest->sources[piece.begin.buffer].content
                               : (td_content_t){0};
    td_input_copy_t *copy = find_copy(content);
    if (copy == NULL) {
        copy = malloc(sizeof *copy + piece.size);
        if (copy == NULL) {
            return false;
        }
        *copy = (td_input_copy_t){.content = content};
        memcpy(copy->bytes, place_of(shipment, piece), piece.size);
        td_list_prepend(&copies, &copy->link);
    }
    if (shipment->copies == NULL) {
        shipment->copies =
            (td_input_copy_t **)td_allocate_zeroed(manifest->inputs.count, sizeof(void *));
    }
    copy->uses++;
    shipment->copies[index] = copy;
    return true;
}

static const char *content_of(const td_shipment_t *shipment, size_t index)
{
    return shipment->copies != NULL && shipment->copies[index] != NULL
               ? shipment->copies[index]->bytes
               : place_of(shipment, shipment->manifest.inputs.items[index]);
}

static void send_input(td_shipment_t *shipment, size_t index)
{
    int rank = shipment->manifest.rank;
    td_piece_t piece = shipment->manifest.inputs.items[index];
    char *in_shm = shipment->in_shm[piece.begin.buffer];
    if (in_shm != NULL) {
        memcpy(in_shm + piece.begin.offset, content_of(shipment, index), piece.size);
        td_channel_send_token(rank, TD_STREAM_INPUTS, &shipment->steps);
        td_counters.bytes_sent += piece.size;
    } else {
        shipment->is_exposed |=
            td_config.speculates && !shipment->is_let_go && !copy_input(shipment, index);
        td_channel_send(rank, TD_STREAM_INPUTS, content_of(shipment, index), piece.size,
                        &shipment->steps);
    }
}

static char *map_buffer(int rank, uint64_t shm_offset, size_t size)
{
    if (shm_offset == TD_NOT_IN_SHM) {
        return NULL;
    }
    if (td_shm_of(rank) == NULL || !td_shm_holds(shm_offset, size)) {
        td_channel_reject(rank, "a place outside its shared memory");
    }
    td_shm_prepare(rank, shm_offset, size);
    return td_shm_of(rank) + shm_offset;
}

void td_shipment_send_inputs(td_shipment_t *shipment, td_reader_t *tail)
{
    const td_manifest_t *manifest = &shipment->manifest;
    const td_answer_t *answers = td_wire_get(tail, manifest->count * sizeof *answers);
    if (answers == NULL) {
        td_channel_reject(manifest->rank, "a cut-off answer");
    }
    for (size_t i = 0; i < manifest->count; i++) {
        manifest->sources[i].incarnation = answers[i].incarnation;
        shipment->in_shm[i] =
            map_buffer(manifest->rank, answers[i].shm_offset, manifest->descriptors[i].size);
    }
    for (size_t i = 0; i < manifest->inputs.count; i++) {
        td_piece_t piece = manifest->inputs.items[i];
        if (is_inline(shipment, &manifest->inputs, i)) {
            td_counters.bytes_sent += piece.size;
        } else if (answers[piece.begin.buffer].wants_inputs) {
            send_input(shipment, i);
        }
    }
}

static void make_room_for_outputs(td_shipment_t *shipment)
{
    size_t size = 1;
    for (size_t i = 0; i < shipment->manifest.outputs.count; i++) {
        size += shipment->manifest.outputs.items[i].size;
    }
    shipment->outputs = shipment->is_let_go ? td_allocate(size) : malloc(size);
    shipment->is_exposed |= shipment->outputs == NULL;
}

void td_shipment_receive_outputs(td_shipment_t *shipment, td_reader_t *tail)
{
    int rank = shipment->manifest.rank;
    if (td_config.speculates) {
        make_room_for_outputs(shipment);
    }
    for (size_t i = 0; i < shipment->manifest.outputs.count; i++) {
        td_piece_t piece = shipment->manifest.outputs.items[i];
        const char *in_shm = shipment->in_shm[piece.begin.buffer];
        char *bytes = shipment->outputs != NULL ? shipment->outputs + shipment->result_bytes
                                                : place_of(shipment, piece);
        shipment->result_bytes += piece.size;
        if (in_shm != NULL && !is_inline(shipment, &shipment->manifest.outputs, i)) {
            memcpy(bytes, in_shm + piece.begin.offset, piece.size);
            td_channel_send_token(rank, TD_STREAM_RECEIPTS, &shipment->steps);
            td_counters.bytes_received += piece.size;
        } else {
            td_channel_get_output(rank,
                                  is_inline(shipment, &shipment->manifest.outputs, i) ? tail : NULL,
                                  bytes, piece.size, &shipment->steps);
        }
    }
}

void td_shipment_land_outputs(const td_shipment_t *shipment)
{
    const char *next = shipment->outputs;
    for (size_t i = 0; next != NULL && i < shipment->manifest.outputs.count; i++) {
        td_piece_t piece = shipment->manifest.outputs.items[i];
        memcpy(place_of(shipment, piece), next, piece.size);
        next += piece.size;
    }
}

bool td_shipment_let_go(td_shipment_t *shipment, bool is_accepted)
{
    /* The rank may yet accept the offer, and would then run the kernel on whatever it is sent. */
    for (size_t i = 0; i < shipment->manifest.inputs.count && !is_accepted; i++) {
        if (!is_inline(shipment, &shipment->manifest.inputs, i) && !copy_input(shipment, i)) {
            drop_copies(shipment);
            return false;
        }
    }
    return shipment->is_let_go = !shipment->is_exposed;
}
