/* Calls that fail: what they return, and which handler hears of it how often. */
#include "harness.h"

enum { BAD_TAG = -7, BAD_COUNT = -1, KEPT = 2 };

static int out[LONG_COUNT], in[LONG_COUNT];
static MPI_Comm copy;

static const char *name_of(MPI_Comm comm)
{
    if (comm == WORLD) {
        return "the world";
    }
    return comm == copy ? "the copy" : "another communicator";
}

static void note_error(MPI_Comm *comm, int *code, ...)
{
    note("  handler of %s: class %d", name_of(*comm), class_of(*code));
}

static void note_window_error(MPI_Win *window, int *code, ...)
{
    (void)window;
    note("  handler of the window: class %d", class_of(*code));
}

static void set_noting_handler(MPI_Comm comm)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(note_error, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
}

/* How much of a truncated message arrives is undefined, but nothing may land beyond the buffer. */
static void note_truncated(const MPI_Status *status)
{
    note("  source %d, tag %d", status->MPI_SOURCE, status->MPI_TAG);
    take(in + KEPT, 4);
}

static void truncate_messages(void)
{
    MPI_Status status;
    MPI_Request sending;
    fill(out, 2 * KEPT);
    CALL(Isend, out, 2 * KEPT, MPI_INT, next, 1, copy, &sending);
    COUNTED(Recv, in, KEPT, MPI_INT, previous, 1, copy, blank(&status, 1));
    note_truncated(&status);
    CALL(Wait, &sending, MPI_STATUS_IGNORE);
    COUNTED(Sendrecv, out, 2 * KEPT, MPI_INT, next, 2, in, KEPT, MPI_INT, previous, 2, copy,
            blank(&status, 1));
    note_truncated(&status);
}

/* Every rank makes the same mistake, so none is left waiting. */
static void pass_invalid_arguments(void)
{
    MPI_Message message;
    MPI_Comm comm;
    COUNTED(Send, out, 1, MPI_INT, ranks, 0, copy);
    COUNTED(Ssend, out, 1, MPI_INT, next, BAD_TAG, copy);
    COUNTED(Rsend, out, BAD_COUNT, MPI_INT, next, 0, copy);
    COUNTED(Recv, in, 1, MPI_DATATYPE_NULL, previous, 0, copy, MPI_STATUS_IGNORE);
    COUNTED(Sendrecv, out, 1, MPI_INT, next, 3, in, 1, MPI_INT, ranks, 3, copy, MPI_STATUS_IGNORE);
    COUNTED(Sendrecv_replace, in, BAD_COUNT, MPI_INT, next, 3, previous, 3, copy,
            MPI_STATUS_IGNORE);
    CALL(Probe, ranks, 0, copy, MPI_STATUS_IGNORE);
    CALL(Mprobe, previous, BAD_TAG, copy, &message, MPI_STATUS_IGNORE);
    COUNTED(Bcast, in, 1, MPI_INT, ranks, copy);
    COUNTED(Gather, out, 1, MPI_INT, in, 1, MPI_INT, ranks, copy);
    COUNTED(Reduce, out, in, 1, MPI_INT, MPI_OP_NULL, 0, copy);
    COUNTED(Allreduce, out, in, 1, MPI_DOUBLE, MPI_BAND, copy);
    COUNTED(Scan, out, in, 1, MPI_INT, MPI_OP_NULL, copy);
    COUNTED(Alltoall, out, BAD_COUNT, MPI_INT, in, BAD_COUNT, MPI_INT, copy);
    CALL(Cart_create, copy, 1, (int[]){ranks + 1}, (int[]){false}, false, &comm);
    CALL(Cart_sub, copy, (int[]){true}, &comm);

    /* A call that was refused must have sent nothing. */
    MPI_Status status;
    COUNTED(Sendrecv, &rank, 1, MPI_INT, next, 4, in, 1, MPI_INT, previous, MPI_ANY_TAG, copy,
            blank(&status, 1));
    note_status(&status);
    take(in, 1);
}

/* Errors on the world stay fatal. */
static void fail_on_copy(void (*fail)(void))
{
    CALL(Comm_dup, WORLD, &copy);
    MPI_Comm_set_errhandler(copy, MPI_ERRORS_RETURN);
    fail();
    set_noting_handler(copy);
    fail();
    MPI_Comm_free(&copy);
}

static void truncation(void)
{
    fail_on_copy(truncate_messages);
}

static void invalid_arguments(void)
{
    fail_on_copy(pass_invalid_arguments);
}

static void start_truncated(MPI_Request *request)
{
    MPI_Irecv(in, KEPT, MPI_INT, previous, 5, copy, request);
    COUNTED(Send, out, 2 * KEPT, MPI_INT, next, 5, copy);
}

static void fail_in_waits(void)
{
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Status statuses[2];
    int index = -1, done = -1;
    start_truncated(&requests[1]);
    CALL(Wait, &requests[1], blank(statuses, 1));
    note_truncated(statuses);
    note_requests(requests, 2);

    start_truncated(&requests[1]);
    CALL(Waitany, 2, requests, &index, blank(statuses, 1));
    note("  index %d", index);
    note_requests(requests, 2);

    start_truncated(&requests[1]);
    CALL(Waitsome, 2, requests, &done, &index, blank(statuses, 2));
    note("  done %d, index %d, error %d", done, index, class_of(statuses[0].MPI_ERROR));
    note_requests(requests, 2);

    /* The good message comes first, so it is never left pending. */
    MPI_Irecv(&index, 1, MPI_INT, previous, 5, copy, &requests[0]);
    COUNTED(Ssend, &rank, 1, MPI_INT, next, 5, copy);
    start_truncated(&requests[1]);
    CALL(Waitall, 2, requests, blank(statuses, 2));
    note_status(&statuses[0]);
    note("  value %d, error %d", index, class_of(statuses[1].MPI_ERROR));
    note_requests(requests, 2);

#ifdef OPEN_MPI
    /* It returns at the first failure, and leaves the other request pending. */
    MPI_Irecv(&index, 1, MPI_INT, previous, 6, copy, &requests[0]);
    start_truncated(&requests[1]);
    CALL(Waitall, 2, requests, blank(statuses, 2));
    note("  errors %d %d", class_of(statuses[0].MPI_ERROR), class_of(statuses[1].MPI_ERROR));
    note_requests(requests, 2);
    CALL(Barrier, copy);
    COUNTED(Ssend, &rank, 1, MPI_INT, next, 6, copy);
    CALL(Waitall, 2, requests, blank(statuses, 2));
    note_status(&statuses[0]);
    note_status(&statuses[1]);
#endif
}

/* These calls name no valid communicator, and MPIs differ in whose handler they take. */
static void errors_without_communicator(void)
{
    CALL(Comm_dup, WORLD, &copy);
    set_noting_handler(copy);
    set_noting_handler(WORLD);
    fail_in_waits();

    MPI_Request sending;
    MPI_Message message;
    MPI_Status status;
    CALL(Isend, out, 2 * KEPT, MPI_INT, next, 6, copy, &sending);
    CALL(Mprobe, previous, 6, copy, &message, MPI_STATUS_IGNORE);
    COUNTED(Mrecv, in, KEPT, MPI_INT, &message, blank(&status, 1));
    note_truncated(&status);
    CALL(Wait, &sending, MPI_STATUS_IGNORE);

    MPI_Comm comm;
    MPI_Win window = MPI_WIN_NULL;
    CALL(Waitall, BAD_COUNT, &sending, MPI_STATUSES_IGNORE);
    CALL(Barrier, MPI_COMM_NULL);
    COUNTED(Allreduce, out, in, 1, MPI_INT, MPI_SUM, MPI_COMM_NULL);
    CALL(Comm_dup, MPI_COMM_NULL, &comm);
    CALL(Comm_create, copy, MPI_GROUP_NULL, &comm);
    CALL(Win_fence, 0, window);
    CALL(Win_free, &window);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_free(&copy);
}

static void window_errors(void)
{
    MPI_Win window;
    MPI_Errhandler handler;
    int *cell = NULL;
    CALL(Comm_dup, WORLD, &copy);
    set_noting_handler(copy);
    COUNTED(Win_create, in, -1, sizeof(int), MPI_INFO_NULL, copy, &window);
    COUNTED(Win_allocate, sizeof *cell, sizeof *cell, MPI_INFO_NULL, copy, &cell, &window);
    MPI_Win_create_errhandler(note_window_error, &handler);
    MPI_Win_set_errhandler(window, handler);
    MPI_Errhandler_free(&handler);
    CALL(Win_lock, MPI_LOCK_SHARED, ranks, 0, window);
    CALL(Win_unlock, ranks, window);
    CALL(Win_complete, window);
    CALL(Win_wait, window);
    CALL(Win_free, &window);
    MPI_Comm_free(&copy);
}

const scenario_t error_scenarios[] = {
    SCENARIO(truncation),
    SCENARIO(invalid_arguments),
    SCENARIO(errors_without_communicator),
    SCENARIO(window_errors),
    {0},
};
