/* mpi_wait.h: when a thread that waits in one of the program's MPI calls sleeps. Any thread.
 *
 * It polls, as MPI would, until its core is wanted or the wait is so long that a nap does not show.
 * It sleeps inside the call, at the point that mpi_progress.h finds, so the call remains MPI's own.
 */
#pragma once

#include <mpi.h>
#include <stdbool.h>

/* Waits may sleep from when the rank has joined the job until before it leaves. */
void td_mpi_wait_enable(bool is_enabled);

/* Around each blocking call. One that a callback makes inside another ends the pauses of both. */
void td_mpi_wait_begin(void);
void td_mpi_wait_end(void);
bool td_mpi_wait_is_on(void);

/* Before a collective. The node's last rank to enter one of MPI_COMM_WORLD wakes the others. */
void td_mpi_wait_announce(MPI_Comm comm);

/* Between two of MPI's polls. May sleep. */
void td_mpi_wait_on_poll(void);

/* This thread has sent, received or served something, so more is likely to follow. */
void td_mpi_wait_on_traffic(void);
