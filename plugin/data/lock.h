/* lock.h: the data lock, which guards the resident ranges and the claims together. A task thereby
 * sees a range either as resident or as host memory, never in between. Letting go of it
 * first runs the holder's transfers; see transfers.h. */
#pragma once

void td_data_lock(void);
void td_data_unlock(void);

/* The caller holds the lock. Waits until, or says that, a task has let go of something. */
void td_data_wait(void);
void td_data_signal(void);
