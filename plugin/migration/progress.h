/* progress.h: the thread that runs the policies, and sends and receives for them. The first three
 * calls come from one thread at a time. */
#pragma once

#include "migration/policy.h"

/* Collective; needs td_job. The list ends with NULL, and must last. */
void td_progress_start(const td_policy_t *const *policies);

/* Collective: serves the other ranks until all have called it, then ends the thread. */
void td_progress_stop(void);

/* Ends the thread at once, for a process that exits without MPI_Finalize. */
void td_progress_abandon(void);

/* For the watchdog's thread: whether there are remote tasks or transfers, and what the outgoing
 * tasks and transfers wait for. The latter takes at most a second. */
bool td_progress_has_work(void);
void td_progress_describe(void);
