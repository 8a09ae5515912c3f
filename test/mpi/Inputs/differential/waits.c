/* The MPI_Wait family. At most one request of a call can complete, or else the call is MPI_Waitall:
 * which of several comes first would depend on timing. */
#include "harness.h"

typedef enum { WAIT, WAIT_ALL, WAIT_ANY, WAIT_SOME, WAIT_KINDS } wait_t;

enum { MAX_REQUESTS = 4 };

static int out[LONG_COUNT], in[LONG_COUNT];

/* WAIT takes only the last request. */
static void wait_for(wait_t kind, MPI_Request *requests, int count, MPI_Status *statuses)
{
    int done = -1, indices[MAX_REQUESTS] = {-1, -1, -1, -1};
    MPI_Status *status = statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : statuses;
    if (kind == WAIT) {
        CALL(Wait, &requests[count - 1], status);
    } else if (kind == WAIT_ALL) {
        CALL(Waitall, count, requests, statuses);
    } else if (kind == WAIT_ANY) {
        CALL(Waitany, count, requests, indices, status);
    } else {
        CALL(Waitsome, count, requests, &done, indices, statuses);
    }
    note("  done %d, index %d", done, indices[0]);
    note_requests(requests, count);
}

static void wait_with_statuses(wait_t kind, MPI_Request *requests, int count)
{
    MPI_Status statuses[MAX_REQUESTS];
    wait_for(kind, requests, count, blank(statuses, MAX_REQUESTS));
    for (int i = 0; i < count; i++) {
        note_status(&statuses[i]);
    }
}

/* The statuses of sends and collectives are undefined. */
static void wait_without_statuses(wait_t kind, MPI_Request *requests, int count)
{
    wait_for(kind, requests, count, MPI_STATUSES_IGNORE);
}

static void null_and_inactive_requests(void)
{
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Recv_init(in, 1, MPI_INT, previous, 0, WORLD, &requests[1]);
    for (wait_t kind = 0; kind < WAIT_KINDS; kind++) {
        wait_with_statuses(kind, requests, 1);
        wait_with_statuses(kind, requests, 2);
        if (kind != WAIT) {
            wait_with_statuses(kind, requests, 0);
        }
    }
    MPI_Request_free(&requests[1]);
}

static void active_requests(void)
{
    MPI_Request requests[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL}, sending;
    MPI_Recv_init(in, 1, MPI_INT, previous, 0, WORLD, &requests[1]);
    for (wait_t kind = 0; kind < WAIT_KINDS; kind++) {
        for (int is_long = 0; is_long < 2; is_long++) {
            int count = is_long ? LONG_COUNT : 1;
            fill(out, count);
            MPI_Irecv(in, count, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[2]);
            CALL(Issend, out, count, MPI_INT, next, kind, WORLD, &sending);
            wait_with_statuses(kind, requests, 3);
            wait_without_statuses(kind, &sending, 1);
            take(in, count);
        }
    }
    MPI_Request_free(&requests[1]);
}

static void several_requests(void)
{
    MPI_Request requests[MAX_REQUESTS];
    fill(out, MAX_REQUESTS);
    for (int tag = 0; tag < MAX_REQUESTS; tag++) {
        MPI_Irecv(&in[tag], 1, MPI_INT, previous, tag, WORLD, &requests[tag]);
    }
    /* The barriers keep the other receives pending. */
    COUNTED(Send, &out[2], 1, MPI_INT, next, 2, WORLD);
    wait_with_statuses(WAIT_ANY, requests, MAX_REQUESTS);
    CALL(Barrier, WORLD);
    COUNTED(Send, &out[1], 1, MPI_INT, next, 1, WORLD);
    wait_with_statuses(WAIT_SOME, requests, MAX_REQUESTS);
    CALL(Barrier, WORLD);
    COUNTED(Send, &out[3], 1, MPI_INT, next, 3, WORLD);
    COUNTED(Send, &out[0], 1, MPI_INT, next, 0, WORLD);
    wait_with_statuses(WAIT_ALL, requests, MAX_REQUESTS);
    take(in, MAX_REQUESTS);
}

static void persistent_requests(void)
{
    MPI_Request receiving, sending;
    MPI_Recv_init(in, 3, MPI_INT, previous, 5, WORLD, &receiving);
    MPI_Ssend_init(out, 2, MPI_INT, next, 5, WORLD, &sending);
    for (wait_t kind = 0; kind < WAIT_KINDS; kind++) {
        fill(out, 2);
        MPI_Start(&receiving);
        CALL(Start, &sending);
        wait_with_statuses(kind, &receiving, 1);
        wait_without_statuses(kind, &sending, 1);
        take(in, 3);
    }
    MPI_Request_free(&receiving);
    MPI_Request_free(&sending);
}

static void collective_requests(void)
{
    MPI_Request request;
    for (wait_t kind = 0; kind < WAIT_KINDS; kind++) {
        fill(out, 2);
        CALL(Iallreduce, out, in, 2, MPI_INT, MPI_SUM, WORLD, &request);
        wait_without_statuses(kind, &request, 1);
        take(in, 3);
    }
#if MPI_VERSION >= 4
    MPI_Allreduce_init(out, in, 2, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
    for (wait_t kind = 0; kind < WAIT_KINDS; kind++) {
        fill(out, 2);
        CALL(Start, &request);
        wait_without_statuses(kind, &request, 1);
        take(in, 3);
    }
    MPI_Request_free(&request);
#endif
}

static void cancelled_requests(void)
{
    for (wait_t kind = 0; kind < WAIT_KINDS; kind++) {
        MPI_Request request;
        MPI_Status status;
        int is_cancelled = 0;
        MPI_Irecv(in, 1, MPI_INT, previous, 99, WORLD, &request);
        MPI_Cancel(&request);
        wait_for(kind, &request, 1, blank(&status, 1));
        MPI_Test_cancelled(&status, &is_cancelled); /* The rest of the status is undefined. */
        note("  cancelled %d", is_cancelled);
    }
}

static int query_request(void *state, MPI_Status *status)
{
    note("  query callback");
    status->MPI_SOURCE = next;
    status->MPI_TAG = *(int *)state;
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_BYTE, 7);
}

static int free_request(void *state)
{
    note("  free callback of %d", *(int *)state);
    return MPI_SUCCESS;
}

static int cancel_request(void *state, int is_complete)
{
    note("  cancel callback of %d, complete %d", *(int *)state, is_complete);
    return MPI_SUCCESS;
}

static void generalized_requests(void)
{
    MPI_Request requests[2];
    int tag = 6;
    for (wait_t kind = 0; kind < WAIT_KINDS; kind++) {
        MPI_Grequest_start(query_request, free_request, cancel_request, &tag, &requests[0]);
        MPI_Grequest_complete(requests[0]);
        wait_with_statuses(kind, requests, 1);
    }
    /* However long the receive takes, the callbacks run once. */
    MPI_Grequest_start(query_request, free_request, cancel_request, &tag, &requests[0]);
    MPI_Grequest_complete(requests[0]);
    MPI_Irecv(in, 1, MPI_INT, previous, tag, WORLD, &requests[1]);
    COUNTED(Send, &rank, 1, MPI_INT, next, tag, WORLD);
    wait_with_statuses(WAIT_ALL, requests, 2);
    take(in, 1);
}

const scenario_t wait_scenarios[] = {
    SCENARIO(null_and_inactive_requests), SCENARIO(active_requests),
    SCENARIO(several_requests),           SCENARIO(persistent_requests),
    SCENARIO(collective_requests),        SCENARIO(cancelled_requests),
    SCENARIO(generalized_requests),       {0},
};
