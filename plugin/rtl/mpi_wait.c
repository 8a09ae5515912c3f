#include "rtl/mpi_wait.h"

#include "rtl/deferred.h"
#include "rtl/lifecycle.h"
#include "trace/events.h"
#include "transport/job.h"

/* Most waits in a balanced program end within this time, and keep MPI's own latency. */
#define SPIN (100 * TD_MICROSECOND)
#define LONGEST_NAP (4 * TD_MILLISECOND)

/* A test that takes this long has copied part of a message, and more is likely to follow. */
#define BUSY_TEST (15 * TD_MICROSECOND)

/* Starts as all zeros. */
typedef struct {
    td_time_t quiet_since, spin_until, last_return;
    td_bell_t *bell; /* or NULL */
    unsigned rings;
    td_scope_t *hold;
} poll_t;

/* Call after each test that has failed. */
static void pause_poll(poll_t *poll)
{
    td_time_t now = td_now();
    if (poll->quiet_since == 0) {
        poll->quiet_since = now;
        poll->spin_until = now + SPIN;
    } else if (now - poll->last_return > BUSY_TEST) {
        poll->quiet_since += (now - poll->quiet_since) / 4;
        poll->spin_until = now + SPIN / 2;
    }
    if (now >= poll->spin_until) {
        /* Once a team has seen a task, its idle threads no longer fall asleep by themselves. */
        if (poll->hold == NULL && td_deferred_is_in_use()) {
            poll->hold = td_nappers_hold();
        }
        td_time_t nap = td_backoff(now - poll->quiet_since, LONGEST_NAP);
        if (poll->bell != NULL) {
            td_bell_wait(poll->bell, poll->rings, nap);
        } else {
            td_sleep(nap);
        }
        now = td_now();
        if (poll->bell != NULL && td_bell_read(poll->bell) != poll->rings) {
            *poll = (poll_t){.hold = poll->hold};
        }
    }
    poll->last_return = now;
}

static int complete(MPI_Request *request, MPI_Status *status, poll_t poll)
{
    int is_done = 0, error = MPI_SUCCESS;
    while ((error = PMPI_Test(request, &is_done, status)) == MPI_SUCCESS && !is_done) {
        pause_poll(&poll);
    }
    td_nappers_release(poll.hold);
    return error;
}

int td_mpi_complete(int start_error, MPI_Request *request, MPI_Status *status)
{
    return start_error != MPI_SUCCESS ? start_error : complete(request, status, (poll_t){0});
}

int td_mpi_meet(MPI_Comm comm)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int size = 0, error = PMPI_Ibarrier(comm, &request);
    if (error != MPI_SUCCESS) {
        return error;
    }
    poll_t poll = {0};
    PMPI_Comm_size(comm, &size);
    if (size == td_job.ranks) {
        td_meeting_t *meeting = td_job.meeting;
        poll = (poll_t){.bell = &meeting->bell, .rings = td_bell_read(&meeting->bell)};
        if (++meeting->arrivals % td_job.node_ranks == 0) {
            td_bell_ring_all(&meeting->bell);
        }
    }
    return complete(&request, MPI_STATUS_IGNORE, poll);
}

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    TD_TRACE_MPI_CALL();
    return td_lifecycle_mpi_sleeps() ? td_mpi_complete(MPI_SUCCESS, request, status)
                                     : PMPI_Wait(request, status);
}

/* Defines a blocking call through its test, which sets is_done. */
#define POLLED(name, parameters, arguments, test)                                                  \
    int MPI_##name parameters                                                                      \
    {                                                                                              \
        TD_TRACE_MPI_CALL();                                                                       \
        if (!td_lifecycle_mpi_sleeps()) {                                                          \
            return PMPI_##name arguments;                                                          \
        }                                                                                          \
        poll_t poll = {0};                                                                         \
        int is_done = 0, error = MPI_SUCCESS;                                                      \
        while ((error = (test)) == MPI_SUCCESS && !is_done) {                                      \
            pause_poll(&poll);                                                                     \
        }                                                                                          \
        td_nappers_release(poll.hold);                                                             \
        return error;                                                                              \
    }

static int test_some(int count, MPI_Request requests[], int *done_count, int indices[],
                     MPI_Status statuses[], int *is_done)
{
    int error = PMPI_Testsome(count, requests, done_count, indices, statuses);
    *is_done = error == MPI_SUCCESS && *done_count != 0;
    return error;
}

// clang-format off
POLLED(Waitall, (int count, MPI_Request requests[], MPI_Status statuses[]),
       (count, requests, statuses), PMPI_Testall(count, requests, &is_done, statuses))
POLLED(Waitany, (int count, MPI_Request requests[], int *index, MPI_Status *status),
       (count, requests, index, status), PMPI_Testany(count, requests, index, &is_done, status))
POLLED(Waitsome,
       (int count, MPI_Request requests[], int *done_count, int indices[], MPI_Status statuses[]),
       (count, requests, done_count, indices, statuses),
       test_some(count, requests, done_count, indices, statuses, &is_done))
POLLED(Probe, (int source, int tag, MPI_Comm comm, MPI_Status *status), (source, tag, comm, status),
       PMPI_Iprobe(source, tag, comm, &is_done, status))
POLLED(Mprobe, (int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status),
       (source, tag, comm, message, status),
       PMPI_Improbe(source, tag, comm, &is_done, message, status))
POLLED(Win_wait, (MPI_Win window), (window), PMPI_Win_test(window, &is_done))
// clang-format on
