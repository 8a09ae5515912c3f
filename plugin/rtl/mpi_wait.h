/* mpi_wait.h: waits for the program's MPI operations by polling with naps, since MPI itself would
 * spin on a core that an executor could use. Any thread. */
#pragma once

#include "support/sleep.h"

#include <mpi.h>
#include <stddef.h>

typedef struct {
    td_time_t quiet_since, spin_until, last_return;
    td_bell_t *bell; /* or NULL */
    unsigned rings;
} td_poll_t;

/* Call after each test that has failed. The poll starts as all zeros. */
void td_poll_pause(td_poll_t *poll);

/* Completes the request, if starting it gave MPI_SUCCESS. */
int td_mpi_complete(int start_error, MPI_Request *request, MPI_Status *status);

/* Returns when all ranks of the communicator have called it. */
int td_mpi_meet(MPI_Comm comm);
