#include "rtl/mpi_progress.h"

#include "rtl/mpi_wait.h"
#include "support/cores.h"
#include "support/linkage.h"
#include "support/redirect.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>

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
    td_mpi_wait_on_poll(wait);
    return yields ? sched_yield() : 0;
}

void td_mpi_progress_attach(void)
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
        td_mpi_wait_on_poll(wait);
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
        td_mpi_wait_on_poll(wait);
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

void td_mpi_progress_attach(void)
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
