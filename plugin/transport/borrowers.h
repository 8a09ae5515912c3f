/* borrowers.h: the other ranks, as the lender sees them. Only the scheduler's thread. */
#pragma once

#include "transport/loan.h"

typedef struct {
    td_link_t offered, accepted; /* oldest first, which is how answers and most results come */
    td_link_t by_age;            /* the offered loans that still have their tasks */
    uint64_t unanswered, loans;
    int offload_loans;
    uint64_t replies;     /* answers and results so far */
    size_t bytes;         /* of its loans */
    bool has_accelerator; /* until it has shown that it cannot use it */
    bool is_shunned;      /* it has not replied since a task of its was run again here */
    td_time_t rest, rest_until;

    /* When its oldest loan was first seen to be that, and the same for its last reply. */
    struct {
        uint64_t serial, replies;
        td_time_t since, replied_at;
    } oldest;
} td_borrower_t;

extern td_borrower_t *td_borrowers; /* by rank */

void td_borrowers_open(void);
void td_borrowers_close(void);

/* The rank cannot use its accelerator for this rank's tasks. */
void td_borrowers_discount_accelerator(int rank);

/* The rank gets no offers before this time. */
void td_borrowers_rest(int rank, td_time_t until);

/* It gets none until it replies. */
void td_borrowers_shun(int rank);
void td_borrowers_note_reply(int rank);

/* For the watchdog. */
void td_borrowers_describe(void);
