#include "transport/loan.h"

#include "support/log.h"
#include "support/settings.h"
#include "task/counters.h"
#include "transport/dock.h"

#include <stdlib.h>
#include <string.h>

typedef struct td_input_copy {
    td_link_t link;
    uint64_t content_id; /* loans share the copy of named content */
    size_t uses;
    char bytes[];
} td_input_copy_t;

static td_link_t copies = TD_LIST_EMPTY(copies); /* newest first */

td_loan_t *td_loan_create(td_task_t *task, int rank, void (*on_last_step)(td_countdown_t *steps))
{
    size_t buffers = task->data->count.buffers;
    td_loan_t *loan =
        td_allocate(sizeof *loan + buffers * (sizeof *loan->parcels + sizeof(char *)));
    *loan = (td_loan_t){.task = task,
                        .serial = task->uid.serial,
                        .rank = rank,
                        .steps = {1, on_last_step},
                        .buffer_count = buffers,
                        .piece_count = td_wire_piece_count(task->data),
                        .pieces = task->data->pieces,
                        .docked = (char **)(loan->parcels + buffers)};
    td_list_init(&loan->age_link);
    return loan;
}

static void drop_copies(td_loan_t *loan)
{
    for (size_t i = 0; loan->copies != NULL && i < loan->buffer_count; i++) {
        td_input_copy_t *copy = loan->copies[i];
        if (copy != NULL && --copy->uses == 0) {
            td_list_remove(&copy->link);
            free(copy);
        }
    }
    free((void *)loan->copies);
    loan->copies = NULL;
}

void td_loan_destroy(td_loan_t *loan)
{
    td_list_remove(&loan->age_link);
    drop_copies(loan);
    free(loan->outputs);
    if (loan->task == NULL) {
        free(loan->pieces);
    }
    free(loan);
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

static bool copy_input(td_loan_t *loan, size_t index)
{
    const td_parcel_t *parcel = &loan->parcels[index];
    td_input_copy_t *copy = find_copy(parcel->content_id);
    if (copy == NULL) {
        copy = malloc(sizeof *copy + parcel->size);
        if (copy == NULL) {
            return false;
        }
        *copy = (td_input_copy_t){.content_id = parcel->content_id};
        memcpy(copy->bytes, (const char *)parcel->address, parcel->size);
        td_list_prepend(&copies, &copy->link);
    }
    if (loan->copies == NULL) {
        loan->copies = (td_input_copy_t **)td_allocate_zeroed(loan->buffer_count, sizeof(void *));
    }
    copy->uses++;
    loan->copies[index] = copy;
    return true;
}

static bool may_be_streamed(const td_parcel_t *parcel)
{
    return parcel->needs_content && !td_wire_is_inline(parcel->size);
}

static const char *content_of(const td_loan_t *loan, size_t index)
{
    return loan->copies != NULL && loan->copies[index] != NULL
               ? loan->copies[index]->bytes
               : (const char *)loan->parcels[index].address;
}

static void send_input(td_loan_t *loan, size_t index, td_berth_t berth)
{
    const td_parcel_t *parcel = &loan->parcels[index];
    bool is_docked = berth.dock_offset != TD_NOT_DOCKED;
    char *dock = td_dock_of(loan->rank);
    if (is_docked && (dock == NULL || !td_dock_holds(berth.dock_offset, parcel->size))) {
        td_channel_reject(loan->rank, "a place outside its dock");
    }
    if (berth.lacks_content && !may_be_streamed(parcel)) {
        td_channel_reject(loan->rank, "a request for an input that the task does not have");
    }
    loan->docked[index] = is_docked ? dock + berth.dock_offset : NULL;
    if (is_docked) {
        td_dock_prepare(loan->rank, berth.dock_offset, parcel->size);
    }
    if (berth.lacks_content && is_docked) {
        memcpy(loan->docked[index], content_of(loan, index), parcel->size);
        td_channel_send_token(loan->rank, TD_STREAM_INPUTS, &loan->steps);
        td_counters.bytes_sent += parcel->size;
    } else if (berth.lacks_content) {
        loan->is_exposed |= td_config.speculates && loan->task != NULL && !copy_input(loan, index);
        td_channel_send(loan->rank, TD_STREAM_INPUTS, content_of(loan, index), parcel->size,
                        &loan->steps);
    }
}

void td_loan_send_inputs(td_loan_t *loan, td_reader_t *tail)
{
    const td_berth_t *berths = td_wire_get(tail, loan->buffer_count * sizeof *berths);
    if (berths == NULL) {
        td_channel_reject(loan->rank, "a cut-off answer");
    }
    for (size_t i = 0; i < loan->buffer_count; i++) {
        send_input(loan, i, berths[i]);
        /* The content may have ended already, and nothing would tell the rank. */
        if (loan->task == NULL && loan->parcels[i].content_id != 0) {
            td_channel_post(loan->rank,
                            (td_record_t){TD_RECORD_FORGET, loan->parcels[i].content_id, 0});
        }
    }
    if (loan->task != NULL) {
        td_parcels_note_holder(loan->task->data, loan->rank, loan->parcels);
    }
}

/* In the order in which they come: the pieces, and then the buffers, of which some return whole. */
static size_t output_count(const td_loan_t *loan)
{
    return loan->piece_count + loan->buffer_count;
}

static td_piece_t output_at(const td_loan_t *loan, size_t index)
{
    if (index < loan->piece_count) {
        return loan->pieces[index];
    }
    const td_parcel_t *parcel = &loan->parcels[index - loan->piece_count];
    return (td_piece_t){{index - loan->piece_count, 0}, parcel->returns_whole ? parcel->size : 0};
}

static char *home_of(const td_loan_t *loan, td_piece_t output)
{
    return (char *)(loan->parcels[output.begin.buffer].address + output.begin.offset);
}

static void receive(td_loan_t *loan, td_piece_t piece, char *bytes, td_reader_t *tail)
{
    size_t size = piece.size;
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

static void make_room_for_outputs(td_loan_t *loan)
{
    size_t size = 1;
    for (size_t i = 0; i < output_count(loan); i++) {
        size += output_at(loan, i).size;
    }
    loan->outputs = loan->task != NULL ? malloc(size) : td_allocate(size);
    loan->is_exposed |= loan->outputs == NULL;
}

void td_loan_receive_outputs(td_loan_t *loan, td_reader_t *tail)
{
    if (td_config.speculates) {
        make_room_for_outputs(loan);
    }
    for (size_t i = 0; i < output_count(loan); i++) {
        td_piece_t output = output_at(loan, i);
        if (output.size > 0) {
            receive(loan, output,
                    loan->outputs != NULL ? loan->outputs + loan->result_bytes
                                          : home_of(loan, output),
                    tail);
            loan->result_bytes += output.size;
        }
    }
}

void td_loan_land_outputs(const td_loan_t *loan)
{
    const char *next = loan->outputs;
    for (size_t i = 0; next != NULL && i < output_count(loan); i++) {
        td_piece_t output = output_at(loan, i);
        if (output.size > 0) {
            memcpy(home_of(loan, output), next, output.size);
            next += output.size;
        }
    }
}

/* The rank may yet accept the offer, and would then run the kernel on whatever it is sent. */
static bool copy_all_inputs(td_loan_t *loan)
{
    for (size_t i = 0; i < loan->buffer_count; i++) {
        if (may_be_streamed(&loan->parcels[i]) && !copy_input(loan, i)) {
            drop_copies(loan);
            return false;
        }
    }
    return true;
}

td_task_t *td_loan_let_go(td_loan_t *loan)
{
    if (loan->is_exposed || (loan->stage == TD_LOAN_OFFERED && !copy_all_inputs(loan))) {
        return NULL;
    }
    td_task_t *task = loan->task;
    size_t size = loan->piece_count * sizeof *loan->pieces;
    loan->pieces = memcpy(td_allocate(size + 1), loan->pieces, size);
    loan->task = NULL;
    td_list_init(td_list_remove(&loan->age_link));
    td_parcels_cancel(task->data);
    return task;
}
