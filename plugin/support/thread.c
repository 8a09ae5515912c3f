#include "support/thread.h"

#include "support/census.h"
#include "support/log.h"
#include "support/sleep.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* With an unlimited `ulimit -s`, glibc would give a thread only 2 MiB. */
#define SMALLEST_STACK ((size_t)64 << 20)

#define SMALL_STACK ((size_t)2 << 20)

/* For an unlimited one. Only the pages that are used take memory. */
#define UNLIMITED_STACK ((size_t)1 << 30)

typedef struct {
    void *(*body)(void *);
    void *argument;
    const char *name; /* or NULL */
} errand_t;

sigset_t td_thread_mask(void)
{
    sigset_t blocked;
    sigfillset(&blocked);
    /* Faults must still reach the program's handlers, and profilers must see the kernels. */
    const int wanted[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS, SIGPROF};
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++) {
        sigdelset(&blocked, wanted[i]);
    }
    return blocked;
}

static void leave(void *unused)
{
    (void)unused;
    td_census_leave();
}

static void *serve(void *context)
{
    errand_t errand = *(errand_t *)context;
    free(context);
    void *volatile result = NULL;
    if (errand.name != NULL) {
        pthread_setname_np(pthread_self(), errand.name);
    }
    td_census_enter();
    pthread_cleanup_push(leave, NULL);
    result = errand.body(errand.argument);
    pthread_cleanup_pop(true);
    return result;
}

static int create(pthread_t *thread_p, const pthread_attr_t *attributes, errand_t errand)
{
    errand_t *copy = td_allocate(sizeof *copy);
    *copy = errand;
    int error = pthread_create(thread_p, attributes, serve, copy);
    if (error != 0) {
        free(copy);
    }
    return error;
}

int td_thread_create_servant(pthread_t *thread_p, const pthread_attr_t *attributes,
                             void *(*body)(void *), void *argument)
{
    return create(thread_p, attributes, (errand_t){body, argument, NULL});
}

static int try_to_start(size_t least, size_t wish, errand_t errand, pthread_t *thread_p)
{
    sigset_t blocked = td_thread_mask(), callers;
    pthread_attr_t attributes;
    int error = 0;
    pthread_attr_init(&attributes);
    pthread_sigmask(SIG_SETMASK, &blocked, &callers);
    do { /* Linux refuses a stack that exceeds the machine's memory */
        pthread_attr_setstacksize(&attributes, wish > least ? wish : least);
        error = create(thread_p, &attributes, errand);
        wish /= 2;
    } while (error == EAGAIN && 2 * wish > least);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    pthread_attr_destroy(&attributes);
    return error;
}

static pthread_t start(size_t least, size_t wish, errand_t errand)
{
    pthread_t thread = 0;
    int error = try_to_start(least, wish, errand, &thread);
    if (error != 0) {
        td_fatal("cannot start the thread %s with a stack of %zu MiB: %s", errand.name, least >> 20,
                 strerror(error));
    }
    return thread;
}

static size_t main_stack(void)
{
    struct rlimit stack = {0}, space = {0};
    getrlimit(RLIMIT_STACK, &stack);
    getrlimit(RLIMIT_AS, &space);
    return stack.rlim_cur != RLIM_INFINITY   ? stack.rlim_cur
           : space.rlim_cur == RLIM_INFINITY ? UNLIMITED_STACK
                                             : 0;
}

pthread_t td_thread_start(const char *name, void *(*body)(void *), void *argument)
{
    return start(SMALLEST_STACK, 0, (errand_t){body, argument, name});
}

pthread_t td_thread_start_small(const char *name, void *(*body)(void *), void *argument)
{
    return start(SMALL_STACK, 0, (errand_t){body, argument, name});
}

pthread_t td_thread_start_with_stack(size_t least, const char *name, void *(*body)(void *),
                                     void *argument)
{
    return start(MAX(least, SMALLEST_STACK), main_stack(), (errand_t){body, argument, name});
}

bool td_thread_try_with_stack(size_t least, const char *name, void *(*body)(void *), void *argument)
{
    return try_to_start(MAX(least, SMALLEST_STACK), main_stack(), (errand_t){body, argument, name},
                        &(pthread_t){0}) == 0;
}

static void set_scheduling(uint32_t policy, td_time_t slice)
{
    /* Linux's struct sched_attr, which glibc does not declare. From Linux 6.12, a thread with a
     * short time slice preempts one with a longer slice; earlier versions ignore the value. */
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {
        .size = sizeof attributes,
        .policy = policy,
        .nice = getpriority(PRIO_PROCESS, 0),
        .runtime = (uint64_t)slice,
    };
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

void td_thread_prefer_latency(void)
{
    set_scheduling(SCHED_OTHER, 100 * TD_MICROSECOND);
}

void td_thread_prefer_giving_way(void)
{
    set_scheduling(SCHED_BATCH, 10 * TD_MILLISECOND);
}

void td_thread_prefer_throughput(void)
{
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
}

/* glibc's hook for C++ thread_local objects. */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library);
extern char __dso_handle;

static void call(void *function)
{
    ((void (*)(void))(uintptr_t)function)();
}

void td_thread_at_exit(void (*function)(void))
{
    __cxa_thread_atexit_impl(call, (void *)(uintptr_t)function, &__dso_handle);
}
