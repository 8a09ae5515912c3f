/* targets.h: the other ranks, as the lender sees them. Only the progress thread. */
#pragma once

#include "migration/shipment.h"

typedef struct {
    td_link_t offered, accepted; /* oldest first, which is how answers and most results come */
    td_link_t by_age;            /* the offered outgoing tasks that still have their tasks */
    uint64_t unanswered, outgoing;
    int offload_outgoing;
    uint64_t replies;     /* answers and results so far */
    size_t bytes;         /* of its outgoing tasks */
    bool has_accelerator; /* until it has shown that it cannot use it */
    bool is_shunned;      /* it has not replied since a task of its was run again here */
    td_time_t rest, rest_until;

    /* When its oldest outgoing task was first seen to be that, and the same for its last reply. */
    struct {
        uint64_t serial, replies;
        td_time_t since, replied_at;
    } oldest;
} td_target_rank_t;

extern td_target_rank_t *td_targets; /* by rank */

void td_targets_open(void);
void td_targets_close(void);

/* The rank cannot use its accelerator for this rank's tasks. */
void td_targets_discount_accelerator(int rank);

/* The rank gets no offers before this time. */
void td_targets_rest(int rank, td_time_t until);

/* It gets none until it replies. */
void td_targets_shun(int rank);
void td_targets_note_reply(int rank);

/* For the watchdog. */
void td_targets_describe(void);
