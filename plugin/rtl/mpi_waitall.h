/* mpi_waitall.h: MPI_Waitall, without a hang that the plugin's thread level would bring about. */
#pragma once

#include <mpi.h>

int td_mpi_waitall(int count, MPI_Request requests[], MPI_Status statuses[]);
