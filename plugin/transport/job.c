#include "transport/job.h"

#include "executor/topology.h"
#include "support/log.h"
#include "support/process.h"
#include "transport/agreement.h"
#include "transport/ucx_exit.h"

#include <stdlib.h>
#include <string.h>

td_job_t td_job;

/* A cache line for the rank's door, and one for the meeting if it is the node's first rank. */
enum { CACHE_LINE = 64, BELL_ROOM = 2 * CACHE_LINE };

/* The caller frees the result, an array by node rank. */
static void *gather_on_node(const void *item, int size)
{
    void *items = td_allocate_zeroed(td_job.node_ranks, size);
    PMPI_Allgather(item, size, MPI_BYTE, items, size, MPI_BYTE, td_job.node);
    return items;
}

static void divide_node(void)
{
    td_member_t self = td_topology_member(), *members = gather_on_node(&self, sizeof self);
    td_topology_divide(members, td_job.node_ranks, td_job.node_rank);
    free(members);
}

static void share_bells(void)
{
    td_bell_t *own = NULL;
    PMPI_Win_allocate_shared(BELL_ROOM, 1, MPI_INFO_NULL, td_job.node, (void *)&own,
                             &td_job.bell_memory);
    memset(own, 0, BELL_ROOM);
    /* The gather also keeps any rank from ringing a bell that is not yet cleared. */
    int *neighbours = gather_on_node(&td_job.rank, sizeof td_job.rank);
    td_job.bells = (td_bell_t **)td_allocate_zeroed(td_job.ranks, sizeof *td_job.bells);
    for (int i = 0; i < td_job.node_ranks; i++) {
        MPI_Aint size = 0;
        int unit = 0;
        PMPI_Win_shared_query(td_job.bell_memory, i, &size, &unit,
                              (void *)&td_job.bells[neighbours[i]]);
    }
    td_job.meeting = (td_meeting_t *)((char *)td_job.bells[neighbours[0]] + CACHE_LINE);
    free(neighbours);
}

void td_job_join(void)
{
    PMPI_Comm_dup(MPI_COMM_WORLD, &td_job.world);
    PMPI_Comm_set_errhandler(td_job.world, MPI_ERRORS_ARE_FATAL);
    PMPI_Comm_set_name(td_job.world, "targetDART");
    PMPI_Comm_rank(td_job.world, &td_job.rank);
    PMPI_Comm_size(td_job.world, &td_job.ranks);
    td_log_set_rank(td_job.rank);
    if (td_job.ranks == 1 && td_process_is_first_of_many()) {
        td_warn("the launcher has started several processes, but MPI sees each as a job of its "
                "own; use " TD_MPIEXEC ", or give srun the --mpi option that suits this MPI");
    }
    td_job.reports_imbalance = td_agreement_check(td_job.world) && td_job.ranks > 1;

    PMPI_Comm_split_type(td_job.world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &td_job.node);
    PMPI_Comm_rank(td_job.node, &td_job.node_rank);
    PMPI_Comm_size(td_job.node, &td_job.node_ranks);
    divide_node();
    int accelerators = td_topology_layout()->accelerators;
    td_job.accelerators = td_allocate_zeroed(td_job.ranks, sizeof accelerators);
    PMPI_Allgather(&accelerators, 1, MPI_INT, td_job.accelerators, 1, MPI_INT, td_job.world);
    share_bells();
}

void td_job_leave(void)
{
    if (td_job.ranks > 1) {
        td_ucx_exit_prepare();
    }
    PMPI_Win_free(&td_job.bell_memory);
    PMPI_Comm_free(&td_job.node);
    PMPI_Comm_free(&td_job.world);
    free((void *)td_job.bells);
    free(td_job.accelerators);
}
