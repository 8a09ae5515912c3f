#include "rtl/mpi_wait.h"

#include "cores/owner.h"
#include "job/job.h"
#include "scheduler/scheduler.h"
#include "support/cores.h"
#include "support/linkage.h"
#include "support/redirect.h"
#include "task/counters.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>

/* Even a core that is wanted polls for this long after traffic: the answer usually comes sooner. */
#define SPIN (50 * TD_MICROSECOND)

/* No answer is on its way if all other threads of the job wait or are in kernels. */
#define SPIN_IF_QUIET (3 * TD_MICROSECOND)

/* With the wake-up, a message waits for less than 100 us. */
#define POLL_WHILE_LENT (60 * TD_MICROSECOND)

/* A core that nobody wants polls for this long. Its naps then last a small part of the wait. */
#define PATIENCE (20 * TD_MILLISECOND)
enum { NAPS_PER_WAIT = 64 };

#define LONGEST_NAP (4 * TD_MILLISECOND)

/* While other ranks' tasks run here, most traffic is theirs, and each poll takes time from them. */
#define NAP_WHILE_HOSTING (1 * TD_MILLISECOND)

/* A round that takes this long has copied data, in a library that reports no traffic. */
#define BUSY_ROUND (200 * TD_MICROSECOND)

/* A round of polls lets Open MPI visit all its transports, and a finished call return. */
enum { POLLS_PER_ROUND = 16 };

_Thread_local td_mpi_waiter_t td_mpi_waiter;
atomic_bool td_mpi_waits_sleep;

void td_mpi_wait_announce(MPI_Comm comm)
{
    if (!td_mpi_waits_sleep || comm != MPI_COMM_WORLD) {
        return;
    }
    td_node_board_t *board = td_job.board;
    uint64_t entered = ++td_job_endpoint(td_job.rank)->collectives;
    if (board->sleepers == 0) {
        return;
    }
    for (int i = 0; i < td_job.endpoint_count; i++) {
        if (board->endpoints[i].collectives < entered) {
            return;
        }
    }
    board->meetings++;
    for (int i = 0; i < td_job.endpoint_count; i++) {
        td_eventcount_notify_all(&board->endpoints[i].waiters);
    }
}

static void set_idle(td_mpi_waiter_t *wait, bool is_idle)
{
    const td_core_node_t *node = td_core_node;
    if (wait->is_idle == is_idle || node == NULL) {
        return;
    }
    wait->is_idle = is_idle;
    td_table_entry(&node->table, node->self)->mpi_waiters += is_idle ? 1 : -1;
    if (is_idle) {
        td_quiet_hush();
    } else {
        td_owner_recall();
        td_quiet_speak();
    }
}

static void nap_while_lent(td_eventcount_t *wakeup, unsigned epoch)
{
    if (td_quiet_rely()) {
        td_eventcount_doze(wakeup, epoch, TD_OWNER_LOOK);
    } else {
        td_time_t slack = prctl(PR_GET_TIMERSLACK); /* by which Linux lets it oversleep */
        td_eventcount_wait(wakeup, epoch, slack < POLL_WHILE_LENT ? POLL_WHILE_LENT - slack : 1);
    }
    td_quiet_end_reliance();
}

/* `epoch` has been read before the cores were lent. */
static void nap(td_mpi_waiter_t *wait, td_time_t quiet, unsigned epoch, td_owner_state_t state)
{
    /* Once a team has seen a task, its idle threads no longer fall asleep by themselves. */
    if (wait->hold == NULL && td_tasking_is_in_use()) {
        wait->hold = td_tasking_hold();
    }
    td_node_board_t *board = td_job.board;
    td_eventcount_t *wakeup = &td_job_endpoint(td_job.rank)->waiters;
    unsigned meetings = board->meetings;
    td_time_t pause = td_backoff(quiet, LONGEST_NAP);
    pause = pause < NAP_WHILE_HOSTING && td_cores_are_hosting() ? NAP_WHILE_HOSTING : pause;
    board->sleepers++;
    if (state == TD_OWNER_LENDS_THIS) {
        nap_while_lent(wakeup, epoch);
    } else if (!td_cores_give_way(epoch, pause) && quiet > PATIENCE &&
               (state != TD_OWNER_IS_UNASKED || td_owner_offer(false))) {
        td_time_t part = quiet / NAPS_PER_WAIT;
        td_eventcount_wait(wakeup, epoch, part < LONGEST_NAP ? part : LONGEST_NAP);
    }
    board->sleepers--;
    wait->has_traffic = board->meetings != meetings;
}

static bool expects_answer(const td_mpi_waiter_t *wait, td_time_t now)
{
    td_time_t silence = now - wait->traffic_at;
    bool is_unlikely = (wait->is_long && td_cores_are_hosting()) ||
                       (td_quiet_is_last_speaker() && td_owner_is_asked());
    return silence < SPIN && !wait->is_idle && (silence < SPIN_IF_QUIET || !is_unlikely);
}

static void end_round(td_mpi_waiter_t *wait)
{
    td_time_t now = td_now();
    if (wait->has_traffic || now - wait->round_start > BUSY_ROUND) {
        /* A long round may also mean that the thread was preempted. */
        wait->quiet_since += (now - wait->quiet_since) / (wait->has_traffic ? 1 : 4);
        wait->traffic_at = now;
        wait->has_news |= wait->is_long && td_job.endpoint_count < td_job.ranks;
        wait->has_traffic = false;
        set_idle(wait, false);
    } else if (wait->has_news) { /* what has come and did not end the wait may be the runtime's */
        wait->has_news = false;
        td_cores_note_wait(true);
    }
    wait->round_start = now;
    if (expects_answer(wait, now)) {
        return;
    }
    if (!wait->is_long) {
        td_cores_note_wait(false); /* an earlier call may have received it */
    }
    wait->is_long = true;
    set_idle(wait, true);
    if (wait->idle_since == 0 && !td_scheduler_has_work()) {
        wait->idle_since = now;
    }
    unsigned epoch = td_eventcount_read(&td_job_endpoint(td_job.rank)->waiters);
    td_owner_state_t state = td_owner_lend(false);
    /* The borrower's next kernel is not to find this thread asleep. */
    wait->quiet_since = state >= TD_OWNER_LENDS_OTHERS ? now : wait->quiet_since;
    td_time_t quiet = now - wait->quiet_since;
    if (state == TD_OWNER_LENDS_THIS || quiet > PATIENCE || td_cores_are_wanted()) {
        nap(wait, quiet, epoch, state);
    }
    wait->round_start = td_now();
}

void td_mpi_wait_end_long(td_mpi_waiter_t *wait)
{
    set_idle(wait, false);
    if (wait->idle_since != 0) {
        td_counters.waiting_nanoseconds += td_now() - wait->idle_since;
    }
    td_tasking_release(wait->hold);
    wait->hold = NULL;
    wait->idle_since = 0;
    wait->is_long = wait->has_news = false;
}

/* Between two of MPI's polls. May sleep. */
static inline void on_poll(td_mpi_waiter_t *wait)
{
    if (wait->is_on && ++wait->polls % POLLS_PER_ROUND == 0) {
        end_round(wait);
    }
}

/* ---- MPI's progress loop ---- */

/* Under the plugin manager, the libraries that MPI needs may be outside the global scope. */
static void *open_mpi_library(td_object_t *object_p)
{
    const char *name = NULL;
    if (td_object_at((const void *)(uintptr_t)PMPI_Get_library_version, object_p)) {
        name = object_p->dlpi_name;
    }
    return name != NULL ? dlopen(name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

#ifdef OPEN_MPI

/* opal_progress() runs its callbacks, and can be told to yield if none of them had an event. */

static bool yields; /* by Open MPI's own choice */

static int note_poll(void)
{
    td_mpi_waiter_t *wait = &td_mpi_waiter;
    wait->has_traffic |= wait->has_polled; /* that poll did not yield */
    wait->has_polled = true;
    return 0;
}

static int pause_when_idle(void)
{
    td_mpi_waiter_t *wait = &td_mpi_waiter;
    if (!wait->has_polled) {
        return sched_yield();
    }
    wait->has_polled = false;
    on_poll(wait);
    return yields ? sched_yield() : 0;
}

void td_mpi_wait_attach(void)
{
    static const td_stand_in_t calls[] = {TD_STAND_IN("sched_yield", pause_when_idle), {0}};
    int (*add_callback)(int (*)(void)) = NULL;
    bool (*set_yielding)(bool) = NULL;
    td_object_t object;
    void *mpi = open_mpi_library(&object);
    if (mpi != NULL && td_linkage_resolve(mpi, "opal_progress_register", (void *)&add_callback) &&
        td_linkage_resolve(mpi, "opal_progress_set_yield_when_idle", (void *)&set_yielding) &&
        td_object_at((const void *)(uintptr_t)add_callback, &object)) {
        td_redirect_imports(&object, td_redirect_by_table, calls);
        yields = set_yielding(true);
        add_callback(note_poll);
    }
    dlerror(); /* or the program would find it */
}

#else

/* MPICH lets go of its mutexes between two polls. It takes none below MPI_THREAD_MULTIPLE, and
 * keeps them while it flushes a window. A thread then sleeps in UCX's poll, which holds up no more.
 */

static unsigned (*poll_ucx)(void *worker);

static int pause_and_lock(pthread_mutex_t *mutex)
{
    td_mpi_waiter_t *wait = &td_mpi_waiter;
    if (wait->locks_held++ == 0 && wait->is_on) {
        on_poll(wait);
        return pthread_mutex_lock(mutex);
    }
    if (pthread_mutex_trylock(mutex) == 0) {
        return 0;
    }
    /* A thread that polls would take the mutex again and again before this one has woken. */
    td_cores_count_blocked(1);
    int error = pthread_mutex_lock(mutex);
    td_cores_count_blocked(-1);
    return error;
}

static int try_to_lock(pthread_mutex_t *mutex)
{
    int error = pthread_mutex_trylock(mutex);
    td_mpi_waiter.locks_held += error == 0;
    return error;
}

static int unlock(pthread_mutex_t *mutex)
{
    td_mpi_waiter_t *wait = &td_mpi_waiter;
    wait->locks_held--;
    wait->has_polled = false;
    return pthread_mutex_unlock(mutex);
}

static unsigned watch_ucx(void *worker)
{
    td_mpi_waiter_t *wait = &td_mpi_waiter;
    if (wait->has_polled) {
        on_poll(wait);
    }
    wait->has_polled = true;
    unsigned events = poll_ucx(worker);
    wait->has_traffic |= events > 0;
    return events;
}

/* All that shows of MPICH's own transport through shared memory. */
static void *watch_copy(void *to, const void *from, size_t size)
{
    td_mpi_waiter.has_traffic = true;
    return memcpy(to, from, size);
}

void td_mpi_wait_attach(void)
{
    td_object_t object;
    void *mpi = open_mpi_library(&object);
    if (mpi != NULL) {
        td_linkage_resolve(mpi, "ucp_worker_progress", (void *)&poll_ucx);
        const td_stand_in_t calls[] = {
            TD_STAND_IN("pthread_mutex_lock", pause_and_lock),
            TD_STAND_IN("pthread_mutex_trylock", try_to_lock),
            TD_STAND_IN("pthread_mutex_unlock", unlock),
            TD_STAND_IN("memcpy", watch_copy),
            TD_STAND_IN("ucp_worker_progress", poll_ucx != NULL ? watch_ucx : NULL),
            {0}};
        td_redirect_imports(&object, td_redirect_by_table, calls);
    }
    dlerror(); /* or the program would find it */
}

#endif
