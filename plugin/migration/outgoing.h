/* outgoing.h: this rank's tasks while they are offered to, or run on, other ranks, and those ranks
 * as places for them. Only the progress thread. */
#pragma once

#include "migration/shipment.h"

/* How a policy wants a task offered. */
typedef struct {
    uint64_t own_backlog; /* or TD_MUST_MOVE */
    td_terms_t terms;
    size_t bytes;       /* that it is expected to put on the link */
    bool takes_results; /* all come back at once, also those that could stay there */
    bool insists;       /* it waits for a rank that is loading its code, and for nothing else */
} td_proposal_t;

typedef enum { TD_DELAYED, TD_OFFERED, TD_ACCEPTED, TD_RETURNING } td_outgoing_stage_t;

typedef struct {
    td_link_t link;     /* among those of its stage */
    td_link_t age_link; /* once offered, for as long as it has its task */
    td_task_t *task;    /* NULL once let go */
    uint64_t serial;
    int rank;
    td_outgoing_stage_t stage;
    td_proposal_t proposal;
    td_time_t offered_at;
    td_time_t result_sent; /* a stamp */
    td_status_t result;
    int device; /* that ran it there */
    bool is_withdrawn, needs_accelerator, has_streams;
    td_shipment_t shipment;
} td_outgoing_t;

/* Takes ownership of a task that the scheduler has given up. */
void td_outgoing_offer(td_task_t *task, int rank, td_proposal_t proposal);

/* The same for any queued task that could run there. False if there is none. */
bool td_outgoing_offer_any(int rank, uint64_t own_backlog);

/* Takes an ACCEPT, REFUSE or RESULT record. */
void td_outgoing_handle(int rank, const td_record_t *record, td_reader_t *tail);

/* Makes the offers that had to wait. Returns whether some still do; there is no wakeup for those.
 */
bool td_outgoing_progress(void);

/* Asks for it back, unless it has started. */
void td_outgoing_withdraw(td_outgoing_t *outgoing);

/* Under TD_SPECULATE, for one that is offered: returns its task, or NULL; see shipment.h. It is
 * then withdrawn, and its rank gets no offers until it replies. */
td_task_t *td_outgoing_let_go(td_outgoing_t *outgoing);

size_t td_outgoing_count(void);

/* Whether an offer's inputs wait for its answer. */
bool td_outgoing_awaits_answer(void);

/* ---- The target ranks ---- */

typedef struct {
    td_link_t offered, accepted; /* oldest first, which is how answers and most results come */
    td_link_t by_age;            /* those of both that have not been let go */
    uint64_t unanswered, tasks;
    int offload_tasks;
    uint64_t replies;     /* answers and results so far */
    size_t bytes;         /* of its tasks */
    bool has_accelerator; /* until it has shown that it cannot use it */
    bool is_shunned;      /* it has not replied since a task of its was run again here */
    td_time_t rest, rest_until;

    /* When its oldest task was first seen to be that, and the same for its last reply. */
    struct {
        uint64_t serial, replies;
        td_time_t since, replied_at;
    } oldest;
} td_target_rank_t;

extern td_target_rank_t *td_targets; /* by rank */

void td_targets_open(void);
void td_targets_close(void);

/* A task that only another rank can run has to wait even for a shunned one. */
static inline bool td_targets_avoid(int rank, const td_task_t *task)
{
    return td_targets[rank].is_shunned && !td_task_is_stranded(task);
}

/* For the watchdog. */
void td_targets_describe(void);
