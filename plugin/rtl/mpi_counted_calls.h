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

WAITS(Send, (SEND_PARAMETERS, int to, int tag, MPI_Comm comm), (SEND_ARGUMENTS, to, tag, comm))
WAITS(Ssend, (SEND_PARAMETERS, int to, int tag, MPI_Comm comm), (SEND_ARGUMENTS, to, tag, comm))
WAITS(Rsend, (SEND_PARAMETERS, int to, int tag, MPI_Comm comm), (SEND_ARGUMENTS, to, tag, comm))
WAITS(Recv, (RECEIVE_PARAMETERS, int from, int tag, MPI_Comm comm, MPI_Status *status),
      (RECEIVE_ARGUMENTS, from, tag, comm, status))
WAITS(Mrecv, (RECEIVE_PARAMETERS, MPI_Message *message, MPI_Status *status),
      (RECEIVE_ARGUMENTS, message, status))
WAITS(Sendrecv,
      (SEND_PARAMETERS, int to, int out_tag, RECEIVE_PARAMETERS, int from, int in_tag,
       MPI_Comm comm, MPI_Status *status),
      (SEND_ARGUMENTS, to, out_tag, RECEIVE_ARGUMENTS, from, in_tag, comm, status))
WAITS(Sendrecv_replace,
      (RECEIVE_PARAMETERS, int to, int out_tag, int from, int in_tag, MPI_Comm comm,
       MPI_Status *status),
      (RECEIVE_ARGUMENTS, to, out_tag, from, in_tag, comm, status))

COLLECTIVE(Bcast, (RECEIVE_PARAMETERS, int root, MPI_Comm comm), (RECEIVE_ARGUMENTS, root, comm))
COLLECTIVE(Gather, (SEND_PARAMETERS, RECEIVE_PARAMETERS, int root, MPI_Comm comm),
           (SEND_ARGUMENTS, RECEIVE_ARGUMENTS, root, comm))
COLLECTIVE(Gatherv, (SEND_PARAMETERS, RECEIVEV_PARAMETERS, int root, MPI_Comm comm),
           (SEND_ARGUMENTS, RECEIVEV_ARGUMENTS, root, comm))
COLLECTIVE(Scatter, (SEND_PARAMETERS, RECEIVE_PARAMETERS, int root, MPI_Comm comm),
           (SEND_ARGUMENTS, RECEIVE_ARGUMENTS, root, comm))
COLLECTIVE(Scatterv, (SENDV_PARAMETERS, RECEIVE_PARAMETERS, int root, MPI_Comm comm),
           (SENDV_ARGUMENTS, RECEIVE_ARGUMENTS, root, comm))
COLLECTIVE(Reduce, (REDUCE_PARAMETERS, int root, MPI_Comm comm), (REDUCE_ARGUMENTS, root, comm))
COLLECTIVE(Scan, (REDUCE_PARAMETERS, MPI_Comm comm), (REDUCE_ARGUMENTS, comm))
COLLECTIVE(Exscan, (REDUCE_PARAMETERS, MPI_Comm comm), (REDUCE_ARGUMENTS, comm))
COLLECTIVE(Allreduce, (REDUCE_PARAMETERS, MPI_Comm comm), (REDUCE_ARGUMENTS, comm))
COLLECTIVE(Reduce_scatter_block, (REDUCE_PARAMETERS, MPI_Comm comm), (REDUCE_ARGUMENTS, comm))
COLLECTIVE(Reduce_scatter,
           (const void *out, void *in, const COUNT counts[], MPI_Datatype type, MPI_Op op,
            MPI_Comm comm),
           (out, in, counts, type, op, comm))
COLLECTIVE(Allgather, (SEND_PARAMETERS, RECEIVE_PARAMETERS, MPI_Comm comm),
           (SEND_ARGUMENTS, RECEIVE_ARGUMENTS, comm))
COLLECTIVE(Allgatherv, (SEND_PARAMETERS, RECEIVEV_PARAMETERS, MPI_Comm comm),
           (SEND_ARGUMENTS, RECEIVEV_ARGUMENTS, comm))
COLLECTIVE(Alltoall, (SEND_PARAMETERS, RECEIVE_PARAMETERS, MPI_Comm comm),
           (SEND_ARGUMENTS, RECEIVE_ARGUMENTS, comm))
COLLECTIVE(Alltoallv, (SENDV_PARAMETERS, RECEIVEV_PARAMETERS, MPI_Comm comm),
           (SENDV_ARGUMENTS, RECEIVEV_ARGUMENTS, comm))
COLLECTIVE(Alltoallw,
           (const void *out, const COUNT out_counts[], const OFFSET out_offsets[],
            const MPI_Datatype out_types[], void *in, const COUNT in_counts[],
            const OFFSET in_offsets[], const MPI_Datatype in_types[], MPI_Comm comm),
           (out, out_counts, out_offsets, out_types, in, in_counts, in_offsets, in_types, comm))

WAITS(Neighbor_allgather, (SEND_PARAMETERS, RECEIVE_PARAMETERS, MPI_Comm comm),
      (SEND_ARGUMENTS, RECEIVE_ARGUMENTS, comm))
WAITS(Neighbor_allgatherv, (SEND_PARAMETERS, RECEIVEV_PARAMETERS, MPI_Comm comm),
      (SEND_ARGUMENTS, RECEIVEV_ARGUMENTS, comm))
WAITS(Neighbor_alltoall, (SEND_PARAMETERS, RECEIVE_PARAMETERS, MPI_Comm comm),
      (SEND_ARGUMENTS, RECEIVE_ARGUMENTS, comm))
WAITS(Neighbor_alltoallv, (SENDV_PARAMETERS, RECEIVEV_PARAMETERS, MPI_Comm comm),
      (SENDV_ARGUMENTS, RECEIVEV_ARGUMENTS, comm))
WAITS(Neighbor_alltoallw,
      (const void *out, const COUNT out_counts[], const MPI_Aint out_offsets[],
       const MPI_Datatype out_types[], void *in, const COUNT in_counts[],
       const MPI_Aint in_offsets[], const MPI_Datatype in_types[], MPI_Comm comm),
      (out, out_counts, out_offsets, out_types, in, in_counts, in_offsets, in_types, comm))

COLLECTIVE(Win_create,
           (void *base, MPI_Aint size, OFFSET unit, MPI_Info info, MPI_Comm comm, MPI_Win *window),
           (base, size, unit, info, comm, window))
COLLECTIVE(Win_allocate,
           (MPI_Aint size, OFFSET unit, MPI_Info info, MPI_Comm comm, void *base, MPI_Win *window),
           (size, unit, info, comm, base, window))
COLLECTIVE(Win_allocate_shared,
           (MPI_Aint size, OFFSET unit, MPI_Info info, MPI_Comm comm, void *base, MPI_Win *window),
           (size, unit, info, comm, base, window))
// clang-format on
