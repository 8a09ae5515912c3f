/* The program's blocking MPI calls. Each is passed on as it is, and only marks its thread as
 * waiting, so that it may pause inside MPI. */
#include "rtl/mpi_wait.h"
#include "trace/events.h"

#define WAITS_AFTER(preamble, name, parameters, arguments)                                         \
    int CALL(MPI_##name) parameters                                                                \
    {                                                                                              \
        TD_TRACE_MPI_CALL();                                                                       \
        preamble;                                                                                  \
        td_mpi_waiter_t *wait = td_mpi_wait_begin();                                               \
        int error = CALL(PMPI_##name) arguments;                                                   \
        td_mpi_wait_end(wait);                                                                     \
        return error;                                                                              \
    }

#define WAITS(...) WAITS_AFTER(, __VA_ARGS__)

/* One of the parameters is `comm`. */
#define COLLECTIVE(...) WAITS_AFTER(td_mpi_wait_announce(comm), __VA_ARGS__)

#define CALL(name) name
#define COUNT int
#define OFFSET int
#include "rtl/mpi_counted_calls.h"

// clang-format off
WAITS(Wait, (MPI_Request *request, MPI_Status *status), (request, status))
WAITS(Waitany, (int count, MPI_Request requests[], int *index, MPI_Status *status),
      (count, requests, index, status))
WAITS(Waitsome,
      (int count, MPI_Request requests[], int *done_count, int indices[], MPI_Status statuses[]),
      (count, requests, done_count, indices, statuses))
WAITS(Probe, (int source, int tag, MPI_Comm comm, MPI_Status *status), (source, tag, comm, status))
WAITS(Mprobe, (int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status),
      (source, tag, comm, message, status))

COLLECTIVE(Barrier, (MPI_Comm comm), (comm))
COLLECTIVE(Comm_dup, (MPI_Comm comm, MPI_Comm *copy), (comm, copy))
COLLECTIVE(Comm_dup_with_info, (MPI_Comm comm, MPI_Info info, MPI_Comm *copy), (comm, info, copy))
COLLECTIVE(Comm_create, (MPI_Comm comm, MPI_Group group, MPI_Comm *part), (comm, group, part))
COLLECTIVE(Comm_split, (MPI_Comm comm, int color, int key, MPI_Comm *part),
           (comm, color, key, part))
COLLECTIVE(Comm_split_type, (MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *part),
           (comm, type, key, info, part))
WAITS(Comm_create_group, (MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *part),
      (comm, group, tag, part))
WAITS(Intercomm_create,
      (MPI_Comm comm, int leader, MPI_Comm bridge, int other_leader, int tag, MPI_Comm *both),
      (comm, leader, bridge, other_leader, tag, both))
WAITS(Intercomm_merge, (MPI_Comm comm, int is_high, MPI_Comm *merged), (comm, is_high, merged))
COLLECTIVE(Cart_create,
           (MPI_Comm comm, int count, const int sizes[], const int periods[], int reorder,
            MPI_Comm *grid),
           (comm, count, sizes, periods, reorder, grid))
WAITS(Cart_sub, (MPI_Comm comm, const int kept[], MPI_Comm *part), (comm, kept, part))
COLLECTIVE(Graph_create,
           (MPI_Comm comm, int count, const int ends[], const int edges[], int reorder,
            MPI_Comm *graph),
           (comm, count, ends, edges, reorder, graph))
COLLECTIVE(Dist_graph_create,
           (MPI_Comm comm, int count, const int sources[], const int degrees[], const int targets[],
            const int weights[], MPI_Info info, int reorder, MPI_Comm *graph),
           (comm, count, sources, degrees, targets, weights, info, reorder, graph))
COLLECTIVE(Dist_graph_create_adjacent,
           (MPI_Comm comm, int in_count, const int sources[], const int in_weights[], int out_count,
            const int targets[], const int out_weights[], MPI_Info info, int reorder,
            MPI_Comm *graph),
           (comm, in_count, sources, in_weights, out_count, targets, out_weights, info, reorder,
            graph))
COLLECTIVE(File_open, (MPI_Comm comm, const char *name, int mode, MPI_Info info, MPI_File *file),
           (comm, name, mode, info, file))

COLLECTIVE(Win_create_dynamic, (MPI_Info info, MPI_Comm comm, MPI_Win *window), (info, comm, window))
WAITS(Win_free, (MPI_Win *window), (window))
WAITS(Win_fence, (int assertions, MPI_Win window), (assertions, window))
WAITS(Win_start, (MPI_Group group, int assertions, MPI_Win window), (group, assertions, window))
WAITS(Win_wait, (MPI_Win window), (window))
WAITS(Win_complete, (MPI_Win window), (window))
WAITS(Win_lock, (int type, int rank, int assertions, MPI_Win window),
      (type, rank, assertions, window))
WAITS(Win_lock_all, (int assertions, MPI_Win window), (assertions, window))
WAITS(Win_unlock, (int rank, MPI_Win window), (rank, window))
WAITS(Win_unlock_all, (MPI_Win window), (window))
WAITS(Win_flush, (int rank, MPI_Win window), (rank, window))
WAITS(Win_flush_all, (MPI_Win window), (window))
// clang-format on

#if MPI_VERSION >= 4
#undef CALL
#undef COUNT
#undef OFFSET
#define CALL(name) name##_c
#define COUNT MPI_Count
#define OFFSET MPI_Aint
#include "rtl/mpi_counted_calls.h"
#endif
