/* loan.h: one task of this rank on another, and the transfers of its data. Only the scheduler's
 * thread.
 *
 * MPI cannot take a transfer back. Under TD_SPECULATE, transfers therefore use copies, and outputs
 * land all at once. Until then the loan can let its task go, and carries on without it.
 */
#pragma once

#include "transport/channel.h"

typedef enum {
    TD_LOAN_DELAYED,
    TD_LOAN_OFFERED,
    TD_LOAN_ACCEPTED,
    TD_LOAN_RETURNING
} td_loan_stage_t;

typedef struct {
    td_link_t link;     /* among the loans of its stage */
    td_link_t age_link; /* once offered, for as long as it has its task */
    td_task_t *task;    /* NULL once let go */
    uint64_t serial;
    int rank;
    td_loan_stage_t stage;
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

    /* The loan's own. */
    bool is_exposed; /* there was no memory for a copy, so it must keep its task */
    size_t buffer_count, piece_count;
    td_piece_t *pieces;            /* the task's, or a copy once it is let go */
    struct td_input_copy **copies; /* for each buffer, or NULL */
    char *outputs;                 /* all in a row, or NULL */
    char **docked;                 /* where this rank sees each of the other's buffers, or NULL */
    td_parcel_t parcels[];
} td_loan_t;

/* Takes ownership of the task. The caller fills in the parcels. */
td_loan_t *td_loan_create(td_task_t *task, int rank, void (*on_last_step)(td_countdown_t *steps));
void td_loan_destroy(td_loan_t *loan);

/* These take the tail of an ACCEPT and of a RESULT record, and add steps to the loan. */
void td_loan_send_inputs(td_loan_t *loan, td_reader_t *tail);
void td_loan_receive_outputs(td_loan_t *loan, td_reader_t *tail);

/* After the last step of a task that has run. */
void td_loan_land_outputs(const td_loan_t *loan);

/* For an offered loan under TD_SPECULATE. Returns the task, none of whose data has changed or will
 * be touched again; or NULL if memory is too short for that. */
td_task_t *td_loan_let_go(td_loan_t *loan);
