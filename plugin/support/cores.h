/* cores.h: whether the runtime needs the core on which one of the program's threads polls. Any
 * thread; takes no lock. */
#pragma once

#include "support/sleep.h"

#include <stdbool.h>

typedef struct {
    int cpus;              /* that are the rank's alone; 0 if the node has fewer than ranks */
    bool can_overdraw;     /* further threads would run on the CPUs of other ranks */
    atomic_int *overdrawn; /* counts the node's ranks that do so now */
    td_bell_t *bell;       /* on which pollers sleep */
} td_cores_t;

/* Once, when the rank has its share of the node. The memory must last. */
void td_cores_share(td_cores_t share);

/* The threads that run tasks. One thread at a time. */
void td_cores_set_working(int threads);

/* Whether the progress thread is awake. */
void td_cores_set_scheduling(bool is_awake);

/* Changes the number of threads that wait for a lock which pollers hold most of the time. */
void td_cores_count_blocked(int change);

bool td_cores_are_wanted(void);

/* If they are wanted, sleeps until they no longer are, the bell rings or the time is over. */
bool td_cores_give_way(unsigned rings_read, td_time_t longest);

/* Changes the number of the program's threads that sleep until tasks or data come back. */
void td_cores_count_sleepers(int change);

/* Whether there are such threads, and no task runs. */
bool td_cores_are_free(void);

/* Until it is set to NULL, the bell rings when they become free. It also rings when a thread that
 * waits in MPI while no task runs says that messages may have come. The bell's memory must last. */
void td_cores_watch(td_bell_t *bell);
void td_cores_note_traffic(void);
