/* cores.h: whether the runtime needs the core on which one of the program's threads polls. Any
 * thread; takes no lock. */
#pragma once

#include "support/sleep.h"

#include <stdbool.h>

typedef struct {
    int cpus;                /* that are the rank's alone; 0 if the node has fewer than ranks */
    bool can_overdraw;       /* further threads would run on the CPUs of other ranks */
    atomic_int *overdrawn;   /* counts the node's ranks that do so now */
    td_eventcount_t *wakeup; /* on which pollers sleep */
} td_cores_t;

/* Once, when the rank has its share of the node. The memory must last. */
void td_cores_share(td_cores_t share);

/* The threads that run tasks. One thread at a time. */
void td_cores_set_working(int threads);

/* The progress thread sleeps in the first, on an event count whose memory lasts, and ends with the
 * second. It wants a core from when it should wake, since Linux may let a poller run on until the
 * next tick. That also advances as the last call below says. */
void td_cores_pause(td_eventcount_t *wakeup, unsigned epoch, td_time_t longest,
                    bool expects_message);
void td_cores_end_progress(void);

/* That thread says whether other ranks' tasks are here. The cores are hosting if all work then. */
void td_cores_set_hosting(bool is_hosting);
bool td_cores_are_hosting(void);

/* Between two tasks: lets that thread run if it should have. */
void td_cores_yield_to_progress(void);

/* Changes the number of threads that wait for a lock which pollers hold most of the time. */
void td_cores_count_blocked(int change);

bool td_cores_are_wanted(void);

/* If they are wanted, sleeps until they no longer are, the event count advances or the time is
 * over. */
bool td_cores_give_way(unsigned epoch, td_time_t longest);

/* Changes the number of the program's threads that sleep until tasks or data come back. */
void td_cores_count_sleepers(int change);

/* Whether there are such threads, and no task runs. */
bool td_cores_are_free(void);

/* A thread waits, and perhaps a message has just come that did not end its wait. If no task runs,
 * that wakes the progress thread, and so does any wait while that expects a message. */
void td_cores_note_wait(bool has_message);
