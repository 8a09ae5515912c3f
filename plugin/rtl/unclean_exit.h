/* unclean_exit.h: a rank whose program ends without MPI_Finalize.
 *
 * MPICH's launcher then kills the other ranks, and reports success if this one has. For one
 * that fails before MPI_Init it does nothing, and the others wait there for ever.
 */
#pragma once

#include <stdbool.h>

/* At the start of a rank whose program is to call MPI_Init. */
void td_unclean_exit_watch_start(void);

/* Collective, for as long as the rank is part of the job. */
void td_unclean_exit_watch(void);
void td_unclean_exit_unwatch(void);

/* For a program that knows nothing of MPI, and so may end with _exit(0) or quick_exit(). These then
 * call the function first, except in a signal handler or a child. */
void td_unclean_exit_watch_sudden(void (*leave)(void));

/* From exit(), with no task of this rank left. Whether all ranks end so, with status 0 and within
 * a few seconds. They can then finalise MPI together. */
bool td_unclean_exit_is_general(void);

/* From exit(), otherwise. Ends the process if its status would hide the loss, or if libomp would
 * shut down under kernels of other ranks. */
void td_unclean_exit_end_job(void);
