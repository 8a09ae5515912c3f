/* The blocking calls that take counts. mpi_calls.c includes this once for each type of count. */

// clang-format off
#define SEND_PARAMETERS const void *out, COUNT out_count, MPI_Datatype out_type
#define SEND_ARGUMENTS out, out_count, out_type
#define RECEIVE_PARAMETERS void *in, COUNT in_count, MPI_Datatype in_type
#define RECEIVE_ARGUMENTS in, in_count, in_type
#define SENDV_PARAMETERS \
    const void *out, const COUNT out_counts[], const OFFSET out_offsets[], MPI_Datatype out_type
#define SENDV_ARGUMENTS out, out_counts, out_offsets, out_type
#define RECEIVEV_PARAMETERS \
    void *in, const COUNT in_counts[], const OFFSET in_offsets[], MPI_Datatype in_type
#define RECEIVEV_ARGUMENTS in, in_counts, in_offsets, in_type
#define REDUCE_PARAMETERS const void *out, void *in, COUNT count, MPI_Datatype type, MPI_Op op
#define REDUCE_ARGUMENTS out, in, count, type, op

NON_BLOCKING(Send, Isend, (SEND_PARAMETERS, int to, int tag, MPI_Comm comm),
             (SEND_ARGUMENTS, to, tag, comm))
NON_BLOCKING(Ssend, Issend, (SEND_PARAMETERS, int to, int tag, MPI_Comm comm),
             (SEND_ARGUMENTS, to, tag, comm))
NON_BLOCKING(Rsend, Irsend, (SEND_PARAMETERS, int to, int tag, MPI_Comm comm),
             (SEND_ARGUMENTS, to, tag, comm))
NON_BLOCKING_WITH(Mrecv, Imrecv, (RECEIVE_PARAMETERS, MPI_Message *message, MPI_Status *status),
                  (RECEIVE_ARGUMENTS, message), status, (RECEIVE_ARGUMENTS, message, status))

NON_BLOCKING(Bcast, Ibcast, (RECEIVE_PARAMETERS, int root, MPI_Comm comm),
             (RECEIVE_ARGUMENTS, root, comm))
NON_BLOCKING(Gather, Igather, (SEND_PARAMETERS, RECEIVE_PARAMETERS, int root, MPI_Comm comm),
             (SEND_ARGUMENTS, RECEIVE_ARGUMENTS, root, comm))
NON_BLOCKING(Gatherv, Igatherv, (SEND_PARAMETERS, RECEIVEV_PARAMETERS, int root, MPI_Comm comm),
             (SEND_ARGUMENTS, RECEIVEV_ARGUMENTS, root, comm))
NON_BLOCKING(Scatter, Iscatter, (SEND_PARAMETERS, RECEIVE_PARAMETERS, int root, MPI_Comm comm),
             (SEND_ARGUMENTS, RECEIVE_ARGUMENTS, root, comm))
NON_BLOCKING(Scatterv, Iscatterv, (SENDV_PARAMETERS, RECEIVE_PARAMETERS, int root, MPI_Comm comm),
             (SENDV_ARGUMENTS, RECEIVE_ARGUMENTS, root, comm))
NON_BLOCKING(Reduce, Ireduce, (REDUCE_PARAMETERS, int root, MPI_Comm comm),
             (REDUCE_ARGUMENTS, root, comm))
NON_BLOCKING(Scan, Iscan, (REDUCE_PARAMETERS, MPI_Comm comm), (REDUCE_ARGUMENTS, comm))
NON_BLOCKING(Exscan, Iexscan, (REDUCE_PARAMETERS, MPI_Comm comm), (REDUCE_ARGUMENTS, comm))
NON_BLOCKING(Neighbor_allgather, Ineighbor_allgather,
             (SEND_PARAMETERS, RECEIVE_PARAMETERS, MPI_Comm comm),
             (SEND_ARGUMENTS, RECEIVE_ARGUMENTS, comm))
NON_BLOCKING(Neighbor_allgatherv, Ineighbor_allgatherv,
             (SEND_PARAMETERS, RECEIVEV_PARAMETERS, MPI_Comm comm),
             (SEND_ARGUMENTS, RECEIVEV_ARGUMENTS, comm))
NON_BLOCKING(Neighbor_alltoall, Ineighbor_alltoall,
             (SEND_PARAMETERS, RECEIVE_PARAMETERS, MPI_Comm comm),
             (SEND_ARGUMENTS, RECEIVE_ARGUMENTS, comm))
NON_BLOCKING(Neighbor_alltoallv, Ineighbor_alltoallv,
             (SENDV_PARAMETERS, RECEIVEV_PARAMETERS, MPI_Comm comm),
             (SENDV_ARGUMENTS, RECEIVEV_ARGUMENTS, comm))
NON_BLOCKING(Neighbor_alltoallw, Ineighbor_alltoallw,
             (const void *out, const COUNT out_counts[], const MPI_Aint out_offsets[],
              const MPI_Datatype out_types[], void *in, const COUNT in_counts[],
              const MPI_Aint in_offsets[], const MPI_Datatype in_types[], MPI_Comm comm),
             (out, out_counts, out_offsets, out_types, in, in_counts, in_offsets, in_types, comm))

AFTER_MEETING(Allreduce, (REDUCE_PARAMETERS, MPI_Comm comm), (REDUCE_ARGUMENTS, comm))
AFTER_MEETING(Reduce_scatter_block, (REDUCE_PARAMETERS, MPI_Comm comm), (REDUCE_ARGUMENTS, comm))
AFTER_MEETING(Reduce_scatter,
              (const void *out, void *in, const COUNT counts[], MPI_Datatype type, MPI_Op op,
               MPI_Comm comm),
              (out, in, counts, type, op, comm))
AFTER_MEETING(Allgather, (SEND_PARAMETERS, RECEIVE_PARAMETERS, MPI_Comm comm),
              (SEND_ARGUMENTS, RECEIVE_ARGUMENTS, comm))
AFTER_MEETING(Allgatherv, (SEND_PARAMETERS, RECEIVEV_PARAMETERS, MPI_Comm comm),
              (SEND_ARGUMENTS, RECEIVEV_ARGUMENTS, comm))
AFTER_MEETING(Alltoall, (SEND_PARAMETERS, RECEIVE_PARAMETERS, MPI_Comm comm),
              (SEND_ARGUMENTS, RECEIVE_ARGUMENTS, comm))
AFTER_MEETING(Alltoallv, (SENDV_PARAMETERS, RECEIVEV_PARAMETERS, MPI_Comm comm),
              (SENDV_ARGUMENTS, RECEIVEV_ARGUMENTS, comm))
AFTER_MEETING(Alltoallw,
              (const void *out, const COUNT out_counts[], const OFFSET out_offsets[],
               const MPI_Datatype out_types[], void *in, const COUNT in_counts[],
               const OFFSET in_offsets[], const MPI_Datatype in_types[], MPI_Comm comm),
              (out, out_counts, out_offsets, out_types, in, in_counts, in_offsets, in_types, comm))
// clang-format on

/* MPICH fills in the status of MPI_PROC_NULL properly only in the blocking form. */
int CALL(MPI_Recv)(RECEIVE_PARAMETERS, int from, int tag, MPI_Comm comm, MPI_Status *status)
{
    TD_TRACE_MPI_CALL();
    if (!td_lifecycle_mpi_sleeps() || from == MPI_PROC_NULL) {
        return CALL(PMPI_Recv)(RECEIVE_ARGUMENTS, from, tag, comm, status);
    }
    MPI_Request request = MPI_REQUEST_NULL;
    return td_mpi_complete(CALL(PMPI_Irecv)(RECEIVE_ARGUMENTS, from, tag, comm, &request), &request,
                           status);
}

int CALL(MPI_Sendrecv)(SEND_PARAMETERS, int to, int out_tag, RECEIVE_PARAMETERS, int from,
                       int in_tag, MPI_Comm comm, MPI_Status *status)
{
    TD_TRACE_MPI_CALL();
    if (!td_lifecycle_mpi_sleeps()) {
        return CALL(PMPI_Sendrecv)(SEND_ARGUMENTS, to, out_tag, RECEIVE_ARGUMENTS, from, in_tag,
                                   comm, status);
    }
    MPI_Request sending = MPI_REQUEST_NULL;
    int error = CALL(PMPI_Isend)(SEND_ARGUMENTS, to, out_tag, comm, &sending);
    if (error == MPI_SUCCESS) {
        error = CALL(MPI_Recv)(RECEIVE_ARGUMENTS, from, in_tag, comm, status);
    }
    int send_error = td_mpi_complete(MPI_SUCCESS, &sending, MPI_STATUS_IGNORE);
    return error != MPI_SUCCESS ? error : send_error;
}

int CALL(MPI_Sendrecv_replace)(RECEIVE_PARAMETERS, int to, int out_tag, int from, int in_tag,
                               MPI_Comm comm, MPI_Status *status)
{
    TD_TRACE_MPI_CALL();
    COUNT room = 0, packed = 0;
    char *copy = NULL;
    if (td_lifecycle_mpi_sleeps() &&
        CALL(PMPI_Pack_size)(in_count, in_type, comm, &room) == MPI_SUCCESS && room > 0) {
        copy = malloc(room);
    }
    if (copy == NULL) {
        return CALL(PMPI_Sendrecv_replace)(RECEIVE_ARGUMENTS, to, out_tag, from, in_tag, comm,
                                           status);
    }
    int error = CALL(PMPI_Pack)(RECEIVE_ARGUMENTS, copy, room, &packed, comm);
    if (error == MPI_SUCCESS) {
        error = CALL(MPI_Sendrecv)(copy, packed, MPI_PACKED, to, out_tag, RECEIVE_ARGUMENTS, from,
                                   in_tag, comm, status);
    }
    free(copy);
    return error;
}
