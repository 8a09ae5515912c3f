/* job.h: the ranks of the job, on a communicator of the runtime's own. */
#pragma once

#include "support/sleep.h"

#include <mpi.h>
#include <stdbool.h>

/* The nap of a scheduler that has nothing to do before its bell rings. */
#define TD_UNTIL_RUNG TD_SECOND

/* Lets the last rank of a node that enters one of the program's collectives wake the others. */
typedef struct {
    td_bell_t bell;
    _Atomic uint64_t arrivals;
} td_meeting_t;

/* The bell comes first, so that a pointer to it leads here. */
typedef struct {
    td_bell_t bell;
    _Atomic uint64_t messages, tokens; /* that the ranks of its node have sent it */
} td_door_t;

typedef struct {
    MPI_Comm world, node;
    int rank, ranks;
    int node_rank, node_ranks;
    int *accelerators;      /* by rank */
    bool reports_imbalance; /* rank 0 has TD_SUMMARY */

    /* By rank; NULL on other nodes. MPI cannot wake a sleeping thread, but a rank of the same node
     * can, so there the schedulers need not poll. */
    td_bell_t **bells;
    td_meeting_t *meeting;
    MPI_Win bell_memory;
} td_job_t;

/* Constant between the next two calls, which are collective. */
extern td_job_t td_job;

/* NULL for a rank on another node. */
static inline td_door_t *td_job_door(int rank)
{
    return (td_door_t *)td_job.bells[rank];
}

/* Divides each node's CPUs and GPUs. Stops the job if the ranks disagree on a setting that they
 * must share.
 */
void td_job_join(void);
void td_job_leave(void);
