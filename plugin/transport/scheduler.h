/* scheduler.h: the thread that plans migrations, and sends and receives for them. The three calls
 * come from one thread at a time. */
#pragma once

/* Needs td_job. Does nothing if there is one rank or migration is off. */
void td_scheduler_start(void);

/* Collective: serves the other ranks until all have called it, then ends the thread. */
void td_scheduler_stop(void);

/* Ends the thread at once, for a process that exits without MPI_Finalize. */
void td_scheduler_abandon(void);
