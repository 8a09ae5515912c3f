/* shipment.h: one task of this rank on another, and the transfers of its data. Only the progress
 * thread's thread.
 *
 * MPI cannot take a transfer back. Under TD_SPECULATE, transfers therefore use copies, and outputs
 * land all at once. Until then the outgoing task can let its task go, and carries on without it.
 */
#pragma once

#include "transport/channel.h"

typedef enum {
    TD_OUTGOING_DELAYED,
    TD_OUTGOING_OFFERED,
    TD_OUTGOING_ACCEPTED,
    TD_OUTGOING_RETURNING
} td_shipment_stage_t;

typedef struct {
    td_link_t link;     /* among the outgoing tasks of its stage */
    td_link_t age_link; /* once offered, for as long as it has its task */
    td_task_t *task;    /* NULL once let go */
    uint64_t serial;
    int rank;
    td_shipment_stage_t stage;
    td_countdown_t steps; /* the result, and each transfer */
    td_status_t result;
    int device; /* that ran it there */
    uint64_t own_backlog;
    td_terms_t terms;
    size_t bytes; /* that it is expected to put on the link */
    td_time_t offered_at;
    td_time_t result_sent; /* a stamp */
    size_t inline_bytes, result_bytes;
    bool is_withdrawn, needs_accelerator;

    /* The outgoing task's own. */
    bool is_exposed; /* there was no memory for a copy, so it must keep its task */
    size_t buffer_count, piece_count;
    td_piece_t *pieces;            /* the task's, or a copy once it is let go */
    struct td_input_copy **copies; /* for each buffer, or NULL */
    char *outputs;                 /* all in a row, or NULL */
    char **docked;                 /* where this rank sees each of the other's buffers, or NULL */
    td_descriptor_t descriptors[];
} td_shipment_t;

/* Takes ownership of the task. The caller fills in the parcels. */
td_shipment_t *td_shipment_create(td_task_t *task, int rank,
                                  void (*on_last_step)(td_countdown_t *steps));
void td_shipment_destroy(td_shipment_t *outgoing);

/* These take the tail of an ACCEPT and of a RESULT record, and add steps to the outgoing task. */
void td_shipment_send_inputs(td_shipment_t *outgoing, td_reader_t *tail);
void td_shipment_receive_outputs(td_shipment_t *outgoing, td_reader_t *tail);

/* After the last step of a task that has run. */
void td_shipment_land_outputs(const td_shipment_t *outgoing);

/* For an offered outgoing task under TD_SPECULATE. Returns the task, none of whose data has changed
 * or will be touched again; or NULL if memory is too short for that. */
td_task_t *td_shipment_let_go(td_shipment_t *outgoing);
