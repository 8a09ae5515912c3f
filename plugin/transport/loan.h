/* loan.h: one task of this rank on another, and the transfers of its data. Only the scheduler's
 * thread. */
#pragma once

#include "transport/channel.h"

typedef struct {
    td_link_t link;
    td_task_t *task;
    int rank;
    td_countdown_t steps; /* the result, and each transfer */
    uint64_t own_backlog;
    td_terms_t terms;
    td_time_t offered_at;
    td_time_t result_sent; /* a stamp */
    size_t inline_bytes, result_bytes;
    char **docked; /* where this rank sees each of the other's buffers, or NULL */
    td_parcel_t parcels[];
} td_loan_t;

/* These take the tail of an ACCEPT and of a RESULT record, and add steps to the loan. */
void td_loan_send_inputs(td_loan_t *loan, td_reader_t *tail);
void td_loan_receive_outputs(td_loan_t *loan, td_reader_t *tail);
