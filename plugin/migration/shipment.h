/* shipment.h: the transfers of one outgoing task's data. Only the progress thread.
 *
 * MPI cannot take a transfer back. Under TD_SPECULATE, transfers therefore use copies, and outputs
 * land all at once. Until then the shipment can let its task go, and carries on without it.
 */
#pragma once

#include "transport/channel.h"

typedef struct {
    td_manifest_t manifest;
    td_countdown_t steps; /* the result, and each transfer */
    size_t result_bytes;
    bool is_let_go;

    bool is_exposed;               /* there was no memory for a copy, so it must keep its task */
    struct td_input_copy **copies; /* for each input, or NULL */
    char *outputs;                 /* all in a row, or NULL */
    char **in_shm;                 /* where this rank sees each of the other's buffers, or NULL */
} td_shipment_t;

/* The bytes that the arrays for so many buffers take. */
size_t td_shipment_size(size_t buffers);

/* The caller fills in the manifest. */
void td_shipment_init(td_shipment_t *shipment, int rank, size_t buffers, void *arrays,
                      void (*on_last_step)(td_countdown_t *steps));
void td_shipment_clear(td_shipment_t *shipment);

/* These take the tail of an ACCEPT and of a RESULT record, and add steps. */
void td_shipment_send_inputs(td_shipment_t *shipment, td_reader_t *tail);
void td_shipment_receive_outputs(td_shipment_t *shipment, td_reader_t *tail);

/* After the last step of a task that has run. */
void td_shipment_land_outputs(const td_shipment_t *shipment);

/* Under TD_SPECULATE. None of the task's data has changed or will be touched again, unless memory
 * is too short for that and this returns false. */
bool td_shipment_let_go(td_shipment_t *shipment, bool is_accepted);
