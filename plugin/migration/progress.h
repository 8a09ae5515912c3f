/* progress.h: the thread that plans migrations, and sends and receives for them. The first three
 * calls come from one thread at a time. */
#pragma once

#include <stdbool.h>

/* Needs td_job. Does nothing if there is one rank or migration is off. */
void td_progress_start(void);

/* Collective: serves the other ranks until all have called it, then ends the thread. */
void td_progress_stop(void);

/* Ends the thread at once, for a process that exits without MPI_Finalize. */
void td_progress_abandon(void);

/* For the watchdog's thread: whether there are remote tasks or transfers, and what the outgoing
 * tasks and transfers wait for. The latter takes at most a second. */
bool td_progress_has_work(void);
void td_progress_describe(void);
