/* Sends, receives and probes. Each rank sends to the next one only, so wildcards have one match. */
#include "harness.h"

enum { ROOM = LONG_COUNT + 1 };

static int out[ROOM], in[ROOM];
static const int sizes[] = {0, 3, LONG_COUNT};

static void note_received(const MPI_Status *status, int count)
{
    note_status(status);
    take(in, count + 1);
}

static void note_message(MPI_Message message)
{
    note("  message: null %d, no process %d", message == MPI_MESSAGE_NULL,
         message == MPI_MESSAGE_NO_PROC);
}

static void receive(int count)
{
    MPI_Status status;
    COUNTED(Recv, in, ROOM, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, blank(&status, 1));
    note_received(&status, count);
}

static void probe_and_receive(int count)
{
    MPI_Status status;
    CALL(Probe, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, blank(&status, 1));
    note_status(&status);
    CALL(Probe, previous, status.MPI_TAG, WORLD, MPI_STATUS_IGNORE);
    COUNTED(Recv, in, count, MPI_INT, previous, status.MPI_TAG, WORLD, MPI_STATUS_IGNORE);
    take(in, count + 1);
}

static void match_and_receive(int count)
{
    MPI_Status status;
    MPI_Message message = MPI_MESSAGE_NULL;
    CALL(Mprobe, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, blank(&status, 1));
    note_status(&status);
    note_message(message);
    COUNTED(Mrecv, in, ROOM, MPI_INT, &message, blank(&status, 1));
    note_received(&status, count);
    note_message(message);
}

static void pass_round(void (*receive_one)(int count), int count, bool is_synchronous)
{
    fill(out, count);
    if (rank != 0) {
        receive_one(count);
    }
    if (is_synchronous) {
        COUNTED(Ssend, out, count, MPI_INT, next, 10 + rank, WORLD);
    } else {
        COUNTED(Send, out, count, MPI_INT, next, 20 + rank, WORLD);
    }
    if (rank == 0) {
        receive_one(count);
    }
}

/* The wildcards would also catch the runtime's messages, if those were on this communicator. */
static void wildcards(void)
{
    for (size_t i = 0; i < sizeof sizes / sizeof sizes[0]; i++) {
        pass_round(receive, sizes[i], false);
        pass_round(receive, sizes[i], true);
        pass_round(probe_and_receive, sizes[i], true);
        pass_round(match_and_receive, sizes[i], false);
    }
}

static void ready_sends(void)
{
    for (size_t i = 0; i < sizeof sizes / sizeof sizes[0]; i++) {
        MPI_Request request;
        MPI_Status status;
        fill(out, sizes[i]);
        MPI_Irecv(in, ROOM, MPI_INT, previous, 1, WORLD, &request);
        CALL(Barrier, WORLD);
        COUNTED(Rsend, out, sizes[i], MPI_INT, next, 1, WORLD);
        CALL(Wait, &request, blank(&status, 1));
        note_received(&status, sizes[i]);
    }
}

static void exchange(int count, int to, int from, MPI_Comm comm)
{
    MPI_Status status;
    fill(out, count);
    COUNTED(Sendrecv, out, count, MPI_INT, to, 2, in, ROOM, MPI_INT, from, MPI_ANY_TAG, comm,
            blank(&status, 1));
    note_received(&status, count);
    fill(in, count);
    COUNTED(Sendrecv_replace, in, count, MPI_INT, to, 3, from, 3, comm, blank(&status, 1));
    note_received(&status, count);
}

static void exchanges(void)
{
    for (size_t i = 0; i < sizeof sizes / sizeof sizes[0]; i++) {
        exchange(sizes[i], next, MPI_ANY_SOURCE, WORLD);
        exchange(sizes[i], 0, 0, MPI_COMM_SELF);
    }
    MPI_Comm across = create_intercommunicator();
    if (rank < 2) {
        exchange(3, 0, MPI_ANY_SOURCE, across);
    }
    MPI_Comm_free(&across);
}

static void null_process(void)
{
    MPI_Status status;
    MPI_Message message = MPI_MESSAGE_NULL;
    COUNTED(Send, out, 3, MPI_INT, MPI_PROC_NULL, 4, WORLD);
    COUNTED(Ssend, out, 3, MPI_INT, MPI_PROC_NULL, 4, WORLD);
    COUNTED(Rsend, out, 3, MPI_INT, MPI_PROC_NULL, 4, WORLD);
    COUNTED(Recv, in, 3, MPI_INT, MPI_PROC_NULL, 4, WORLD, blank(&status, 1));
    note_received(&status, 3);
    CALL(Probe, MPI_PROC_NULL, 4, WORLD, blank(&status, 1));
    note_status(&status);
    CALL(Mprobe, MPI_PROC_NULL, 4, WORLD, &message, blank(&status, 1));
    note_status(&status);
    note_message(message);
    COUNTED(Mrecv, in, 3, MPI_INT, &message, blank(&status, 1));
    note_received(&status, 3);
    note_message(message);
    exchange(3, MPI_PROC_NULL, MPI_PROC_NULL, WORLD);
    exchange(3, next == 0 ? MPI_PROC_NULL : next, rank == 0 ? MPI_PROC_NULL : previous, WORLD);
}

/* Every other one of the first five values, by absolute address. */
static MPI_Datatype create_absolute_type(const int *values)
{
    MPI_Aint addresses[3];
    for (int i = 0; i < 3; i++) {
        MPI_Get_address(&values[2 * i], &addresses[i]);
    }
    MPI_Datatype type;
    MPI_Type_create_hindexed_block(3, 1, addresses, MPI_INT, &type);
    MPI_Type_commit(&type);
    return type;
}

static void absolute_addresses(void)
{
    MPI_Status status;
    MPI_Datatype out_type = create_absolute_type(out), in_type = create_absolute_type(in);
    fill(out, 5);
    COUNTED(Sendrecv, MPI_BOTTOM, 1, out_type, next, 5, MPI_BOTTOM, 1, in_type, previous, 5, WORLD,
            blank(&status, 1));
    note_received(&status, 5);
    fill(in, 5);
    COUNTED(Sendrecv_replace, MPI_BOTTOM, 1, in_type, next, 6, previous, 6, WORLD,
            blank(&status, 1));
    note_received(&status, 5);
    if (rank == 0) {
        COUNTED(Send, MPI_BOTTOM, 1, out_type, 1, 7, WORLD);
    } else if (rank == 1) {
        COUNTED(Recv, MPI_BOTTOM, 1, in_type, 0, 7, WORLD, blank(&status, 1));
        note_received(&status, 5);
    }
    fill(in, 5);
    COUNTED(Bcast, MPI_BOTTOM, 1, in_type, 1, WORLD);
    take(in, 6);
    MPI_Type_free(&out_type);
    MPI_Type_free(&in_type);
}

const scenario_t point_to_point_scenarios[] = {
    SCENARIO(wildcards),    SCENARIO(ready_sends),        SCENARIO(exchanges),
    SCENARIO(null_process), SCENARIO(absolute_addresses), {0},
};
