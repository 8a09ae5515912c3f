/* deferred.h: `nowait` constructs on targetDART devices, without libomp's helper threads. Each is
 * an ordinary task whose body runs as soon as its dependences allow, and only submits the region.
 */
#pragma once

#include "rtl/nappers.h"

/* If the thread is in the body of such a task, keeps the task open and returns its flight. */
td_flight_t *td_deferred_detach(void);

/* Like `taskwait`, for a thread that is outside any parallel region; otherwise nothing. */
void td_deferred_wait(void);
