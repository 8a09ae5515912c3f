/* The program's own MPI calls, which must neither catch nor disturb the runtime's messages. */
#include "stress.h"

#include <mpi.h>

enum { MAX_RANKS = 16, MAX_MESSAGE = 1 << 17 };

typedef struct {
    MPI_Comm handle;
    int rank, ranks;
} group_t;

static group_t group_of(MPI_Comm handle)
{
    group_t group = {.handle = handle};
    MPI_Comm_rank(handle, &group.rank);
    MPI_Comm_size(handle, &group.ranks);
    EXPECT(group.ranks <= MAX_RANKS);
    return group;
}

static void receive_any(group_t group, uint32_t key, int size, uint32_t way)
{
    uint8_t *bytes = make_bytes(size, 0);
    MPI_Status status;
    if (way == 0) {
        MPI_Recv(bytes, size, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, group.handle, &status);
    } else if (way == 1) {
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, group.handle, &status);
        MPI_Recv(bytes, size, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG, group.handle, &status);
    } else {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Irecv(bytes, size, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, group.handle, &request);
        MPI_Wait(&request, &status);
    }
    int count = 0;
    MPI_Get_count(&status, MPI_BYTE, &count);
    EXPECT(count == size && status.MPI_TAG == status.MPI_SOURCE);
    uint8_t *expected = make_bytes(size, key + status.MPI_SOURCE);
    expect_equal("a message", bytes, expected, size);
    free(expected);
    free(bytes);
}

static void exchange_with_wildcards(dice_t *dice, group_t group)
{
    enum { MAX_PEERS = 3 };
    int size = (int)roll(dice, MAX_MESSAGE >> roll(dice, 16));
    int peers = 1 + (int)roll(dice, MAX_PEERS);
    uint32_t key = roll_key(dice);
    uint8_t *bytes = make_bytes(size, key + group.rank);
    MPI_Request requests[MAX_PEERS];
    MPI_Status statuses[MAX_PEERS];
    for (int peer = 0; peer < peers; peer++) {
        MPI_Isend(bytes, size, MPI_BYTE, (group.rank + 1 + peer) % group.ranks, group.rank,
                  group.handle, &requests[peer]);
    }
    for (int peer = 0; peer < peers; peer++) {
        receive_any(group, key, size, roll(dice, 3));
    }
    MPI_Waitall(peers, requests, statuses);
    MPI_Barrier(group.handle); /* or a wildcard would match the next exchange */
    free(bytes);
}

static void run_collective(dice_t *dice, group_t group)
{
    int key = (int)roll(dice, 1000), root = (int)roll(dice, group.ranks), own = key + group.rank;
    int sent[MAX_RANKS], received[MAX_RANKS], result = own;
    switch (roll(dice, 4)) {
    case 0:
        MPI_Allreduce(&own, &result, 1, MPI_INT, MPI_SUM, group.handle);
        EXPECT(result == group.ranks * key + group.ranks * (group.ranks - 1) / 2);
        break;
    case 1:
        MPI_Bcast(&result, 1, MPI_INT, root, group.handle);
        EXPECT(result == key + root);
        break;
    case 2:
        MPI_Allgather(&own, 1, MPI_INT, received, 1, MPI_INT, group.handle);
        for (int rank = 0; rank < group.ranks; rank++) {
            EXPECT(received[rank] == key + rank);
        }
        break;
    default:
        for (int rank = 0; rank < group.ranks; rank++) {
            sent[rank] = own * MAX_RANKS + rank;
        }
        MPI_Alltoall(sent, 1, MPI_INT, received, 1, MPI_INT, group.handle);
        for (int rank = 0; rank < group.ranks; rank++) {
            EXPECT(received[rank] == (key + rank) * MAX_RANKS + group.rank);
        }
    }
}

void run_traffic(dice_t *dice)
{
    group_t group = group_of(MPI_COMM_WORLD);
    int is_split = roll(dice, 4) == 0;
    if (is_split) {
        MPI_Comm part = MPI_COMM_NULL;
        MPI_Comm_split(group.handle, group.rank % (1 + (int)roll(dice, 3)), -group.rank, &part);
        group = group_of(part);
    }
    for (uint32_t calls = roll(dice, 4); calls > 0; calls--) {
        (roll(dice, 2) == 0 ? exchange_with_wildcards : run_collective)(dice, group);
    }
    if (is_split) {
        MPI_Comm_free(&group.handle);
    }
}
