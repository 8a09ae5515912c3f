/* activity.h: whether the process's other threads compute, and where. Any thread. */
#pragma once

#include <sched.h>
#include <stdbool.h>

typedef struct {
    int threads;    /* that are runnable and the program's */
    cpu_set_t cpus; /* of those, and of the runtime's threads if they were asked for */
} td_activity_t;

/* Takes about 10 us for each thread that has run since the last call, and little for the others. So
 * it misses one that has woken and not yet had its turn. Without /proc, every CPU counts as busy.
 */
td_activity_t td_activity_of_others(bool includes_runtime);
