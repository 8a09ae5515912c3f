/* targets.h: the other ranks, as places for this one's tasks. Only the progress thread. */
#pragma once

#include "migration/outgoing.h"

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

/* The rank gets no offers before this time: it has lacked memory or code, or is overdue. */
void td_targets_rest(int rank, td_time_t until);

/* It gets none until it replies. */
void td_targets_shun(int rank);
void td_targets_note_reply(int rank);

/* A task that only another rank can run has to wait even for a shunned one. */
static inline bool td_targets_avoid(int rank, const td_task_t *task)
{
    return td_targets[rank].is_shunned && !td_task_is_stranded(task);
}

/* For the watchdog. */
void td_targets_describe(void);
