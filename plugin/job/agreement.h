/* agreement.h: what all ranks of a job must have in common. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

enum { TD_WIRE_VERSION = 8 };

/* Collective. Stops a rank that differs from rank 0, naming how. Returns rank 0's TD_SUMMARY. */
bool td_agreement_check(MPI_Comm world);

/* Collective. An OpenMP variable that a task cannot take along and that differs between ranks, or
 * NULL. */
const char *td_agreement_uneven_setting(MPI_Comm world);
