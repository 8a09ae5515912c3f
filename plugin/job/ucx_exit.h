/* ucx_exit.h: keeps MPI_Finalize from hanging in MPICH over UCX.
 *
 * Before 4.2, MPICH closes its connections and then blocks in the launcher's barrier. Over TCP, a
 * rank that is still closing needs an answer from those that already block, and never gets one.
 */
#pragma once

/* The calling thread is about to finalise MPI, and is to go on serving UCX in that barrier. */
void td_ucx_exit_prepare(void);
