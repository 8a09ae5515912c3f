/* job.h: the ranks of the job, on a communicator of the runtime's own. */
#pragma once

#include "support/sleep.h"

#include <mpi.h>
#include <stdbool.h>

/* The nap of a progress thread that has nothing to do before it is woken. */
#define TD_UNTIL_WOKEN TD_SECOND

/* One rank's part of the memory that its node shares. MPI cannot wake a sleeping thread, but a
 * rank of the same node can, so there the progress threads need not poll. */
typedef struct {
    _Alignas(64) td_eventcount_t wakeup; /* of its progress thread */
    _Atomic uint64_t messages, tokens;   /* that the ranks of its node have sent it */

    _Alignas(64) td_eventcount_t waiters; /* the program's threads that sleep in MPI */
    _Atomic uint64_t collectives;         /* that the program has entered on MPI_COMM_WORLD */
} td_endpoint_t;

typedef struct {
    atomic_int sleepers;  /* in the programs' MPI calls */
    atomic_uint meetings; /* collectives for which they were woken */
    atomic_int overdrawn; /* see support/cores.h */
    td_endpoint_t endpoints[];
} td_node_board_t;

typedef struct {
    MPI_Comm world, node;
    int rank, ranks;
    int node_rank, node_ranks;
    int *accelerators;    /* by rank */
    bool gathers_summary; /* rank 0 has TD_SUMMARY */

    /* Ranks that cannot map one memory, as in separate containers, each have a board of their own.
     * It lasts as long as the process. */
    td_node_board_t *board;
    int endpoint_count;
    td_endpoint_t **endpoints; /* by rank */
} td_job_t;

/* Constant between the next two calls, which are collective. */
extern td_job_t td_job;

/* NULL for a rank that shares no board with this one. */
static inline td_endpoint_t *td_job_endpoint(int rank)
{
    return td_job.endpoints[rank];
}

/* That of this rank's progress thread. Its memory lasts. */
static inline td_eventcount_t *td_job_wakeup(void)
{
    return &td_job_endpoint(td_job.rank)->wakeup;
}

/* Divides each node's CPUs and GPUs. Stops the job if the ranks disagree on a shared setting. */
void td_job_join(void);
void td_job_leave(void);

/* These are collective on the node. The caller frees the first's array, which is by node rank. The
 * second's memory starts as zeros, and is NULL on all ranks if one cannot map it. */
void *td_job_gather_on_node(const void *item, int size);
void *td_job_share_on_node(const char *name, size_t size);
