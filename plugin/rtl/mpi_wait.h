/* mpi_wait.h: waits for the program's MPI operations by polling with naps, since MPI itself would
 * spin on a core that an executor could use. Any thread. */
#pragma once

#include <mpi.h>
#include <stddef.h>

/* Completes the request, if starting it gave MPI_SUCCESS. */
int td_mpi_complete(int start_error, MPI_Request *request, MPI_Status *status);

/* Returns when all ranks of the communicator have called it. */
int td_mpi_meet(MPI_Comm comm);
