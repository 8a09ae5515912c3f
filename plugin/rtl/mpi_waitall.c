/* MPI_Waitall, without a hang that the plugin's thread level would bring about. */
#include "rtl/mpi_wait.h"
#include "support/log.h"
#include "support/sleep.h"
#include "trace/events.h"

#include <stdbool.h>
#include <stdlib.h>

#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5

/* Above MPI_THREAD_SINGLE, its MPI_Waitall never returns if a request has failed before the call.
 * Its MPI_Waitsome treats each request alike, and has no such fault. */

enum { FEW = 64 };

/* So much longer than a look at all requests that such looks do not show. */
#define PATIENCE TD_MILLISECOND
#define PATIENCE_PER_REQUEST (TD_MICROSECOND / 2)
enum { POLLS_PER_CLOCK = 16 };

/* A poll would call the program's query function once more. */
static atomic_bool has_generalized_requests;

int MPI_Grequest_start(MPI_Grequest_query_function *query, MPI_Grequest_free_function *release,
                       MPI_Grequest_cancel_function *cancel, void *state, MPI_Request *request)
{
    has_generalized_requests = true;
    return PMPI_Grequest_start(query, release, cancel, state, request);
}

/* MPI_Waitsome takes time for each request, however few complete. So this first polls them in their
 * order, until one takes so long that a later one may have failed. Returns that one, or the count.
 */
static int poll_in_order(int first, int count, MPI_Request requests[])
{
    td_time_t deadline = 0;
    for (unsigned polls = 1; first < count; polls++) {
        int is_done = 0;
        if (PMPI_Request_get_status(requests[first], &is_done, MPI_STATUS_IGNORE) != MPI_SUCCESS) {
            break;
        }
        if (is_done) {
            first++;
            polls = 0;
            deadline = 0;
        } else if (polls % POLLS_PER_CLOCK == 0) {
            td_time_t now = td_now();
            deadline = deadline != 0 ? deadline : now + PATIENCE + count * PATIENCE_PER_REQUEST;
            if (now > deadline) {
                break;
            }
        }
    }
    return first;
}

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

static int wait_for_all(int count, MPI_Request requests[], MPI_Status statuses[])
{
    int level = MPI_THREAD_SINGLE;
    if (count <= 0 || requests == NULL || PMPI_Query_thread(&level) != MPI_SUCCESS ||
        level == MPI_THREAD_SINGLE) {
        return PMPI_Waitall(count, requests, statuses);
    }
    int few_indices[FEW];
    MPI_Status few_results[FEW];
    int *indices = count <= FEW ? few_indices : td_allocate(count * sizeof *indices);
    MPI_Status *results = count <= FEW ? few_results : td_allocate(count * sizeof *results);
    for (int i = 0; statuses != MPI_STATUSES_IGNORE && i < count; i++) {
        statuses[i].MPI_ERROR = MPI_ERR_PENDING;
    }
    int error = MPI_SUCCESS, first = 0;
    for (int left = count, done = 0; error == MPI_SUCCESS && left > 0 && done != MPI_UNDEFINED;) {
        done = 0;
        first = has_generalized_requests ? count : poll_in_order(first, count, requests);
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
#define wait_for_all PMPI_Waitall
#endif

int MPI_Waitall(int count, MPI_Request requests[], MPI_Status statuses[])
{
    TD_TRACE_MPI_CALL();
    td_mpi_waiter_t *wait = td_mpi_wait_begin();
    int error = wait_for_all(count, requests, statuses);
    td_mpi_wait_end(wait);
    return error;
}
