/* The program's blocking MPI calls, made to sleep.
 *
 * A collective that needs every rank anyway first waits for all of them, and then runs unchanged:
 * it keeps MPI's best algorithm and its rounding. Other calls become their non-blocking forms, so
 * that a rank which MPI would let go early still goes. Blocking and non-blocking collectives do not
 * match each other, which is why all ranks must agree on TD_MPI_WAIT.
 */
#include "rtl/lifecycle.h"
#include "rtl/mpi_wait.h"
#include "trace/events.h"

#include <stdlib.h>

#define SPREAD(...) __VA_ARGS__

/* One of the parameters is `comm`. */
#define AFTER_MEETING(name, parameters, arguments)                                                 \
    int CALL(MPI_##name) parameters                                                                \
    {                                                                                              \
        TD_TRACE_MPI_CALL();                                                                       \
        int error = td_lifecycle_mpi_sleeps() ? td_mpi_meet(comm) : MPI_SUCCESS;                   \
        return error == MPI_SUCCESS ? CALL(PMPI_##name) arguments : error;                         \
    }

#define NON_BLOCKING_WITH(name, start, parameters, arguments, status, blocking_arguments)          \
    int CALL(MPI_##name) parameters                                                                \
    {                                                                                              \
        TD_TRACE_MPI_CALL();                                                                       \
        if (!td_lifecycle_mpi_sleeps()) {                                                          \
            return CALL(PMPI_##name) blocking_arguments;                                           \
        }                                                                                          \
        MPI_Request request = MPI_REQUEST_NULL;                                                    \
        return td_mpi_complete(CALL(PMPI_##start)(SPREAD arguments, &request), &request, status);  \
    }

#define NON_BLOCKING(name, start, parameters, arguments)                                           \
    NON_BLOCKING_WITH(name, start, parameters, arguments, MPI_STATUS_IGNORE, arguments)

#define CALL(name) name
#define COUNT int
#define OFFSET int
#include "rtl/mpi_counted_calls.h"

int MPI_Barrier(MPI_Comm comm)
{
    TD_TRACE_MPI_CALL();
    return td_lifecycle_mpi_sleeps() ? td_mpi_meet(comm) : PMPI_Barrier(comm);
}

// clang-format off
AFTER_MEETING(Comm_dup, (MPI_Comm comm, MPI_Comm *copy), (comm, copy))
AFTER_MEETING(Comm_dup_with_info, (MPI_Comm comm, MPI_Info info, MPI_Comm *copy), (comm, info, copy))
AFTER_MEETING(Comm_create, (MPI_Comm comm, MPI_Group group, MPI_Comm *part), (comm, group, part))
AFTER_MEETING(Comm_split, (MPI_Comm comm, int color, int key, MPI_Comm *part),
              (comm, color, key, part))
AFTER_MEETING(Comm_split_type, (MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *part),
              (comm, type, key, info, part))
AFTER_MEETING(Cart_create,
              (MPI_Comm comm, int count, const int sizes[], const int periods[], int reorder,
               MPI_Comm *grid),
              (comm, count, sizes, periods, reorder, grid))
AFTER_MEETING(File_open, (MPI_Comm comm, const char *name, int mode, MPI_Info info, MPI_File *file),
              (comm, name, mode, info, file))
// clang-format on

/* A collective may be called with large counts on some ranks only, so these must behave alike. */
#if MPI_VERSION >= 4
#undef CALL
#undef COUNT
#undef OFFSET
#define CALL(name) name##_c
#define COUNT MPI_Count
#define OFFSET MPI_Aint
#include "rtl/mpi_counted_calls.h"
#endif
