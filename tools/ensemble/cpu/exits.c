/* glibc's own calls of exit() cannot be interposed. But it first runs the destructors of the
 * calling thread, and then the newest exit handler, with the status and with its list unlocked. So
 * a destructor adds a handler that never returns, and the process's handlers stay as they are. */
#include "exits.h"

#include "instance.h"

#include <setjmp.h>
#include <stdlib.h>

#define LONGEST_PROBE (10 * TD_SECOND)

int __cxa_thread_atexit_impl(void (*destructor)(void *), void *argument, void *owner);
extern void *__dso_handle;

static void turn_back(void *place)
{
    longjmp(*(jmp_buf *)place, 1);
}

static void *enter_exit(void *unused)
{
    jmp_buf place;
    if (setjmp(place) == 0) {
        __cxa_thread_atexit_impl(turn_back, &place, &__dso_handle);
        exit(EXIT_FAILURE);
    }
    return unused;
}

/* Newer versions of glibc let only one thread into exit(), so the process could never end. */
static bool admits_other_threads(void)
{
    static atomic_bool is_proven;
    pthread_t probe;
    struct timespec deadline = td_timespec(td_now() + LONGEST_PROBE);
    if (!is_proven && pthread_create(&probe, NULL, enter_exit, NULL) == 0 &&
        pthread_clockjoin_np(probe, NULL, CLOCK_MONOTONIC, &deadline) == 0) {
        is_proven = true;
    }
    return is_proven;
}

/* Threads that exit at once may each get another's entry, so all entries are alike. */
static void exit_instance(int status, void *unused)
{
    (void)unused;
    if (td_self != NULL) {
        td_exits_watch_thread();
        td_unguard();
        td_self->instance->program->exit(status);
    }
}

/* Also runs when a thread ends, but that has left its instance. */
static void on_thread_exit(void *unused)
{
    if (td_self == NULL) {
        return;
    }
    bool is_in_program = td_self->is_inside && td_self->guards == 0;
    td_instance_t *instance = td_guard();
    td_self->is_tainted = true;
    if (!is_in_program || !(instance->is_forked || admits_other_threads()) ||
        on_exit(exit_instance, unused) != 0) {
        td_end_job(instance, EXIT_FAILURE, "a library has called exit for the whole process");
    }
}

void td_exits_watch_thread(void)
{
    __cxa_thread_atexit_impl(on_thread_exit, NULL, &__dso_handle);
}
