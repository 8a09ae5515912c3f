#include "rtl/mpi_waitall.h"

#include "support/log.h"

#include <stdlib.h>

#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5

/* Above MPI_THREAD_SINGLE, its MPI_Waitall never returns if a request has failed before the call.
 * Its MPI_Waitsome treats each request alike, and has no such fault. */

enum { FEW = 64 };

/* What the wait has not completed was inactive, or is still pending after a failure. */
static void fill_remaining(int count, MPI_Request requests[], MPI_Status statuses[], int error)
{
    for (int i = 0; i < count; i++) {
        if (statuses[i].MPI_ERROR != MPI_ERR_PENDING) {
            continue;
        }
        int is_done = error == MPI_SUCCESS;
        if (!is_done) {
            PMPI_Request_get_status(requests[i], &is_done, MPI_STATUS_IGNORE);
        }
        if (is_done) {
            statuses[i].MPI_ERROR = PMPI_Wait(&requests[i], &statuses[i]);
        }
    }
}

int td_mpi_waitall(int count, MPI_Request requests[], MPI_Status statuses[])
{
    if (count <= 0 || requests == NULL) {
        return PMPI_Waitall(count, requests, statuses);
    }
    int few_indices[FEW];
    MPI_Status few_results[FEW];
    int *indices = count <= FEW ? few_indices : td_allocate(count * sizeof *indices);
    MPI_Status *results = count <= FEW ? few_results : td_allocate(count * sizeof *results);
    for (int i = 0; statuses != MPI_STATUSES_IGNORE && i < count; i++) {
        statuses[i].MPI_ERROR = MPI_ERR_PENDING;
    }
    int error = MPI_SUCCESS;
    for (int left = count, done = 0; error == MPI_SUCCESS && left > 0 && done != MPI_UNDEFINED;) {
        done = 0;
        error = PMPI_Waitsome(count, requests, &done, indices, results);
        for (int i = 0; statuses != MPI_STATUSES_IGNORE && i < done; i++) {
            statuses[indices[i]] = results[i];
        }
        left -= done > 0 ? done : 0;
    }
    if (statuses != MPI_STATUSES_IGNORE && (error == MPI_SUCCESS || error == MPI_ERR_IN_STATUS)) {
        fill_remaining(count, requests, statuses, error);
    }
    if (count > FEW) {
        free(indices);
        free(results);
    }
    return error;
}

#else

int td_mpi_waitall(int count, MPI_Request requests[], MPI_Status statuses[])
{
    return PMPI_Waitall(count, requests, statuses);
}

#endif
