/* mpi_start.h: starts MPI in a way that the program, and a job with other programs, can bear. */
#pragma once

#include <stdbool.h>

/* As MPI_Init_thread, but at the level that the runtime needs if that does no harm. If it does not
 * get that, *obstacle_p says why, and is otherwise NULL.
 *
 * `is_unasked`: the program has no MPI calls, so the other ranks may never start MPI. The process
 * then ends with a message. */
int td_mpi_start(int *argc, char ***argv, int required, bool is_unasked, int *provided,
                 const char **obstacle_p);

/* The first collective. False, after a message, unless every rank has the plugin and takes part. */
bool td_mpi_call_roll(void);
