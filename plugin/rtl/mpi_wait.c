#include "rtl/mpi_wait.h"

#include "balancer/balancer.h"
#include "support/cores.h"
#include "task/counters.h"
#include "tasking/tasking.h"
#include "transport/job.h"

/* Even a core that is wanted polls for this long after traffic: the answer usually comes sooner. */
#define SPIN (50 * TD_MICROSECOND)

/* A core that nobody wants polls for this long. Its naps then last a small part of the wait. */
#define PATIENCE (20 * TD_MILLISECOND)
enum { NAPS_PER_WAIT = 64 };

#define LONGEST_NAP (4 * TD_MILLISECOND)

/* A round that takes this long has copied data, in a library that reports no traffic. */
#define BUSY_ROUND (200 * TD_MICROSECOND)

_Thread_local td_mpi_waiter_t td_mpi_waiter;
atomic_bool td_mpi_waits_sleep;

void td_mpi_wait_announce(MPI_Comm comm)
{
    if (!td_mpi_waits_sleep || comm != MPI_COMM_WORLD) {
        return;
    }
    td_node_board_t *board = td_job.board;
    uint64_t entered = ++td_job_door(td_job.rank)->collectives;
    if (board->sleepers == 0) {
        return;
    }
    for (int i = 0; i < td_job.door_count; i++) {
        if (board->doors[i].collectives < entered) {
            return;
        }
    }
    board->meetings++;
    for (int i = 0; i < td_job.door_count; i++) {
        td_bell_ring_all(&board->doors[i].waiters);
    }
}

static void nap(td_mpi_waiter_t *wait, td_time_t quiet)
{
    /* Once a team has seen a task, its idle threads no longer fall asleep by themselves. */
    if (wait->hold == NULL && td_tasking_is_in_use()) {
        wait->hold = td_tasking_hold();
    }
    td_node_board_t *board = td_job.board;
    td_bell_t *bell = &td_job_door(td_job.rank)->waiters;
    unsigned meetings = board->meetings, rings = td_bell_read(bell);
    board->sleepers++;
    if (!td_cores_give_way(rings, td_backoff(quiet, LONGEST_NAP)) && quiet > PATIENCE) {
        td_time_t part = quiet / NAPS_PER_WAIT;
        td_bell_wait(bell, rings, part < LONGEST_NAP ? part : LONGEST_NAP);
    }
    board->sleepers--;
    wait->has_traffic = board->meetings != meetings;
}

void td_mpi_wait_end_round(td_mpi_waiter_t *wait)
{
    td_time_t now = td_now();
    if (wait->has_traffic || now - wait->round_start > BUSY_ROUND) {
        /* A long round may also mean that the thread was preempted. */
        wait->quiet_since += (now - wait->quiet_since) / (wait->has_traffic ? 1 : 4);
        wait->spin_until = now + SPIN;
        wait->has_traffic = false;
    }
    wait->round_start = now;
    if (now < wait->spin_until) {
        return;
    }
    wait->is_long = true;
    if (wait->idle_since == 0 && !td_balancer_has_work()) {
        wait->idle_since = now;
    }
    td_time_t quiet = now - wait->quiet_since;
    if (quiet > PATIENCE || td_cores_are_wanted()) {
        nap(wait, quiet);
        wait->round_start = td_now();
    }
}

void td_mpi_wait_end_long(td_mpi_waiter_t *wait)
{
    if (wait->idle_since != 0) {
        td_counters.waiting_nanoseconds += td_now() - wait->idle_since;
    }
    td_tasking_release(wait->hold);
    wait->hold = NULL;
    wait->idle_since = 0;
    wait->is_long = false;
}
