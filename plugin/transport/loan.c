#include "transport/loan.h"

#include "task/counters.h"
#include "transport/dock.h"

#include <string.h>

static void send_input(td_loan_t *loan, size_t index, td_berth_t berth)
{
    const td_parcel_t *parcel = &loan->parcels[index];
    const char *content = (const char *)parcel->address;
    bool is_docked = berth.dock_offset != TD_NOT_DOCKED;
    char *dock = td_dock_of(loan->rank);
    if (is_docked && (dock == NULL || !td_dock_holds(berth.dock_offset, parcel->size))) {
        td_channel_reject(loan->rank, "a place outside its dock");
    }
    loan->docked[index] = is_docked ? dock + berth.dock_offset : NULL;
    if (is_docked) {
        td_dock_prepare(loan->rank, berth.dock_offset, parcel->size);
    }
    if (berth.lacks_content && is_docked) {
        memcpy(loan->docked[index], content, parcel->size);
        td_channel_send_token(loan->rank, TD_STREAM_INPUTS, &loan->steps);
        td_counters.bytes_sent += parcel->size;
    } else if (berth.lacks_content) {
        td_channel_send(loan->rank, TD_STREAM_INPUTS, content, parcel->size, &loan->steps);
    }
}

void td_loan_send_inputs(td_loan_t *loan, td_reader_t *tail)
{
    const td_binding_t *data = loan->task->data;
    const td_berth_t *berths = td_wire_get(tail, data->count.buffers * sizeof *berths);
    if (berths == NULL) {
        td_channel_reject(loan->rank, "a cut-off answer");
    }
    for (size_t i = 0; i < data->count.buffers; i++) {
        send_input(loan, i, berths[i]);
    }
    td_parcels_note_holder(data, loan->rank, loan->parcels);
}

static void receive(td_loan_t *loan, td_piece_t piece, char *bytes, td_reader_t *tail)
{
    size_t size = piece.size;
    loan->result_bytes += size;
    const char *docked = loan->docked[piece.begin.buffer];
    if (!td_wire_is_inline(size) && docked != NULL) {
        memcpy(bytes, docked + piece.begin.offset, size);
        td_channel_send_token(loan->rank, TD_STREAM_RECEIPTS, &loan->steps);
        td_counters.bytes_received += size;
        return;
    }
    if (!td_wire_is_inline(size)) {
        td_channel_receive(loan->rank, TD_STREAM_OUTPUTS, bytes, size, &loan->steps);
        return;
    }
    const void *content = td_wire_get(tail, size);
    if (content == NULL) {
        td_channel_reject(loan->rank, "a cut-off result");
    }
    memcpy(bytes, content, size);
    td_counters.bytes_received += size;
}

void td_loan_receive_outputs(td_loan_t *loan, td_reader_t *tail)
{
    const td_binding_t *data = loan->task->data;
    for (size_t i = 0, count = td_wire_piece_count(data); i < count; i++) {
        const td_piece_t *piece = &data->pieces[i];
        receive(loan, *piece, data->buffers[piece->begin.buffer].host + piece->begin.offset, tail);
    }
    for (size_t i = 0; i < data->count.buffers; i++) {
        if (loan->parcels[i].returns_whole) {
            receive(loan, (td_piece_t){{i, 0}, loan->parcels[i].size},
                    (char *)loan->parcels[i].address, tail);
        }
    }
}
