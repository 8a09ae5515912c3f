/* agreement.h: what all ranks of a job must have in common. */
#pragma once

#include <mpi.h>
#include <stdbool.h>

/* Collective. Stops a rank that differs from rank 0, naming how. Returns rank 0's TD_SUMMARY. */
bool td_agreement_check(MPI_Comm world);
