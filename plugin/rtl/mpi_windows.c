/* Makes the collective calls on MPI windows sleep. They name no communicator, so each window
 * carries a copy of the one that it was created on. */
#include "rtl/lifecycle.h"
#include "rtl/mpi_wait.h"
#include "support/log.h"
#include "trace/events.h"

#include <pthread.h>
#include <stdlib.h>

static int key = MPI_KEYVAL_INVALID;

static int free_copy(MPI_Win window, int own_key, void *copy, void *state)
{
    (void)window;
    (void)own_key;
    (void)state;
    int error = PMPI_Comm_free(copy);
    free(copy);
    return error;
}

static void create_key(void)
{
    PMPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, free_copy, &key, NULL);
}

/* By a split: duplicating it would run the copy callbacks of the program's attributes. */
static int attach_copy(MPI_Comm comm, MPI_Win window)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    MPI_Comm *copy = td_allocate(sizeof(MPI_Comm));
    int error = PMPI_Comm_split(comm, 0, 0, copy);
    if (error != MPI_SUCCESS) {
        free(copy);
        return error;
    }
    return PMPI_Win_set_attr(window, key, copy);
}

static int meet_on(MPI_Win window)
{
    MPI_Comm *copy = NULL;
    int has_copy = 0;
    if (key != MPI_KEYVAL_INVALID && window != MPI_WIN_NULL) {
        PMPI_Win_get_attr(window, key, (void *)&copy, &has_copy);
    }
    return has_copy ? td_mpi_meet(*copy) : MPI_SUCCESS;
}

int MPI_Win_fence(int assertions, MPI_Win window)
{
    TD_TRACE_MPI_CALL();
    int error = meet_on(window);
    return error == MPI_SUCCESS ? PMPI_Win_fence(assertions, window) : error;
}

int MPI_Win_free(MPI_Win *window)
{
    TD_TRACE_MPI_CALL();
    int error = window != NULL ? meet_on(*window) : MPI_SUCCESS;
    return error == MPI_SUCCESS ? PMPI_Win_free(window) : error;
}

#define CREATES_WINDOW(name, parameters, arguments)                                                \
    int MPI_##name parameters                                                                      \
    {                                                                                              \
        TD_TRACE_MPI_CALL();                                                                       \
        if (!td_lifecycle_mpi_sleeps()) {                                                          \
            return PMPI_##name arguments;                                                          \
        }                                                                                          \
        int error = td_mpi_meet(comm);                                                             \
        error = error == MPI_SUCCESS ? PMPI_##name arguments : error;                              \
        return error == MPI_SUCCESS ? attach_copy(comm, *window) : error;                          \
    }

// clang-format off
#define WITH_UNIT(suffix, unit_type) \
    CREATES_WINDOW(Win_create##suffix, \
        (void *base, MPI_Aint size, unit_type unit, MPI_Info info, MPI_Comm comm, MPI_Win *window), \
        (base, size, unit, info, comm, window)) \
    CREATES_WINDOW(Win_allocate##suffix, \
        (MPI_Aint size, unit_type unit, MPI_Info info, MPI_Comm comm, void *base, MPI_Win *window), \
        (size, unit, info, comm, base, window)) \
    CREATES_WINDOW(Win_allocate_shared##suffix, \
        (MPI_Aint size, unit_type unit, MPI_Info info, MPI_Comm comm, void *base, MPI_Win *window), \
        (size, unit, info, comm, base, window))

CREATES_WINDOW(Win_create_dynamic, (MPI_Info info, MPI_Comm comm, MPI_Win *window),
               (info, comm, window))
WITH_UNIT(, int)
#if MPI_VERSION >= 4
WITH_UNIT(_c, MPI_Aint)
#endif
// clang-format on
