// The blocking calls that targetDART replaces give MPI's results, while tasks migrate around them.
// RUN: %td-cc %s -o %t
// RUN: %mpirun -n 3 %t | FileCheck %s
// RUN: env TD_MPI_WAIT=spin %mpirun -n 3 %t | FileCheck %s
// CHECK-COUNT-3: all calls hold
#include "check.h"

#include <mpi.h>

enum { RANKS = 3, LONG_MESSAGE = 1 << 20 };

#define WORLD MPI_COMM_WORLD

static int rank, next, previous;
static const int ones[RANKS] = {1, 1, 1}, offsets[RANKS] = {0, 1, 2};

static void expect_from_previous(int value, const MPI_Status *status, int tag)
{
    int count = 0;
    MPI_Get_count(status, MPI_INT, &count);
    EXPECT(value == previous && status->MPI_SOURCE == previous && status->MPI_TAG == tag &&
           count == 1);
}

// Wildcards would also catch the runtime's messages, if those were on this communicator.
static void point_to_point(void)
{
    int value = -1, index = -1, count = 0;
    MPI_Status status;
    MPI_Request request;
    MPI_Message message;
    MPI_Send(&rank, 1, MPI_INT, next, 1, WORLD);
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    expect_from_previous(value, &status, 1);

    MPI_Isend(&rank, 1, MPI_INT, next, 2, WORLD, &request);
    MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, &status);
    MPI_Mrecv(&value, 1, MPI_INT, &message, &status);
    expect_from_previous(value, &status, 2);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    for (int tag = 3; tag < 6; tag++) {
        MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
        MPI_Ssend(&rank, 1, MPI_INT, next, tag, WORLD);
        if (tag == 3) {
            MPI_Waitall(1, &request, &status);
        } else if (tag == 4) {
            MPI_Waitany(1, &request, &index, &status);
        } else {
            MPI_Waitsome(1, &request, &count, &index, &status);
        }
        expect_from_previous(value, &status, tag);
    }
    MPI_Waitsome(1, &request, &count, &index, &status);
    MPI_Waitany(1, &request, &index, &status);
    EXPECT(count == MPI_UNDEFINED && index == MPI_UNDEFINED);

    MPI_Sendrecv(&rank, 1, MPI_INT, next, 6, &value, 1, MPI_INT, previous, 6, WORLD, &status);
    expect_from_previous(value, &status, 6);
    MPI_Sendrecv(&rank, 1, MPI_INT, MPI_PROC_NULL, 7, &value, 1, MPI_INT, MPI_PROC_NULL, 7, WORLD,
                 &status);
    EXPECT(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG);

    static int values[LONG_MESSAGE];
    values[LONG_MESSAGE - 1] = rank;
    MPI_Sendrecv_replace(values, LONG_MESSAGE, MPI_INT, next, 8, previous, 8, WORLD, &status);
    EXPECT(values[LONG_MESSAGE - 1] == previous);
}

static void expect_ranks(int *values)
{
    EXPECT(values[0] == 0 && values[1] == 1 && values[2] == 2);
    values[0] = values[1] = values[2] = -1;
}

static void collectives(void)
{
    int value = rank, all[RANKS], own[RANKS] = {rank, rank, rank};
    MPI_Bcast(&value, 1, MPI_INT, 2, WORLD);
    EXPECT(value == 2);
    MPI_Reduce(&rank, &value, 1, MPI_INT, MPI_SUM, 1, WORLD);
    EXPECT(rank != 1 || value == 3);
    MPI_Scan(&rank, &value, 1, MPI_INT, MPI_SUM, WORLD);
    EXPECT(value == rank * (rank + 1) / 2);
    MPI_Scatter(offsets, 1, MPI_INT, &value, 1, MPI_INT, 0, WORLD);
    EXPECT(value == rank);
    MPI_Reduce_scatter(offsets, &value, ones, MPI_INT, MPI_SUM, WORLD);
    EXPECT(value == RANKS * rank);
    MPI_Gatherv(&rank, 1, MPI_INT, all, ones, offsets, MPI_INT, 0, WORLD);
    MPI_Bcast(all, RANKS, MPI_INT, 0, WORLD);
    expect_ranks(all);
    MPI_Allgatherv(&rank, 1, MPI_INT, all, ones, offsets, MPI_INT, WORLD);
    expect_ranks(all);
    MPI_Alltoall(own, 1, MPI_INT, all, 1, MPI_INT, WORLD);
    expect_ranks(all);

    MPI_Comm pair;
    MPI_Comm_split(WORLD, rank / 2, 0, &pair);
#if MPI_VERSION >= 4
    (rank == 0 ? MPI_Allreduce_c(&rank, &value, 1, MPI_INT, MPI_MAX, pair)
               : MPI_Allreduce(&rank, &value, 1, MPI_INT, MPI_MAX, pair));
    EXPECT(value == (rank < 2 ? 1 : 2));
#endif
    MPI_Barrier(pair);
    MPI_Comm_free(&pair);
}

static void errors_return(void)
{
    int value = 0;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    EXPECT(MPI_Send(&rank, 1, MPI_INT, RANKS, 0, WORLD) != MPI_SUCCESS);
    MPI_Send(ones, RANKS, MPI_INT, next, 9, WORLD);
    EXPECT(MPI_Recv(&value, 1, MPI_INT, previous, 9, WORLD, MPI_STATUS_IGNORE) != MPI_SUCCESS);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    next = (rank + 1) % RANKS;
    previous = (rank + RANKS - 1) % RANKS;
    int squares[100];
    for (int task = 0; rank == 0 && task < 100; task++) {
#pragma omp target device(TARGETDART_ANY) map(from : squares[task : 1]) nowait
        squares[task] = task * task + usleep(1000);
    }
    point_to_point();
    collectives();
    errors_return();
#pragma omp taskwait
    for (int task = 0; rank == 0 && task < 100; task++) {
        EXPECT(squares[task] == task * task);
    }
    puts("all calls hold");
    return MPI_Finalize();
}
