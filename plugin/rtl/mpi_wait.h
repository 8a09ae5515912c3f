/* mpi_wait.h: when a thread that waits in one of the program's MPI calls sleeps. Any thread.
 *
 * It polls, as MPI would, until its core is wanted or lent, or the wait is so long that a nap does
 * not show. It sleeps inside the call, between two of its polls, so the call remains MPI's
 * own. What runs for each call and poll is inline, since a short message takes only a few hundred
 * nanoseconds.
 */
#pragma once

#include "cores/quiet.h"
#include "support/sleep.h"
#include "tasking/tasking.h"

#include <mpi.h>

typedef struct {
    bool is_on;
    bool has_traffic; /* it has sent, received or served something, so more is likely to follow */
    bool has_news;    /* traffic in a long wait, of which the progress thread has yet to hear */
    bool is_long;     /* the end of the call has something to undo */
    bool is_idle;     /* it has hushed, and may lend the cores */
    unsigned polls;
    td_time_t quiet_since, traffic_at, round_start;
    td_time_t idle_since; /* with no task pending; or 0 */
    td_depnode_t *hold;

    /* In MPI's progress loop. */
    int locks_held;
    bool has_polled;
} td_mpi_waiter_t;

extern _Thread_local td_mpi_waiter_t td_mpi_waiter;

/* From when the rank has joined the job until before it leaves. */
extern atomic_bool td_mpi_waits_sleep;

void td_mpi_wait_end_long(td_mpi_waiter_t *wait);

/* Around each blocking call. One that a callback makes inside another ends the pauses of both. */
static inline td_mpi_waiter_t *td_mpi_wait_begin(void)
{
    td_mpi_waiter_t *wait = &td_mpi_waiter;
    wait->is_on = td_mpi_waits_sleep;
    if (!td_quiet_is_known) {
        td_quiet_introduce();
    }
    wait->has_traffic = true;
    wait->polls = 0;
    return wait;
}

static inline void td_mpi_wait_end(td_mpi_waiter_t *wait)
{
    wait->is_on = false;
    if (wait->is_long) {
        td_mpi_wait_end_long(wait);
    }
}

/* Before a collective. The node's last rank to enter one of MPI_COMM_WORLD wakes the others. */
void td_mpi_wait_announce(MPI_Comm comm);

/* After MPI has started, and before another thread calls it. Finds the point in MPI's progress loop
 * at which a thread can sleep, and what shows that it has traffic to serve. In an MPI that has no
 * such point, waits spin as they do without the plugin. */
void td_mpi_wait_attach(void);
