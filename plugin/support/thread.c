#include "support/thread.h"

#include "support/log.h"
#include "support/sleep.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Kernels run on these stacks. With an unlimited `ulimit -s`, glibc would give them only 2 MiB. */
#define SMALLEST_STACK ((size_t)64 << 20)

pthread_t td_thread_start(const char *name, void *(*body)(void *), void *argument)
{
    sigset_t blocked, callers;
    sigfillset(&blocked);
    /* Faults must still reach the program's handlers, and profilers must see the kernels. */
    const int wanted[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS, SIGPROF};
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++) {
        sigdelset(&blocked, wanted[i]);
    }

    pthread_attr_t attributes;
    size_t stack = 0;
    pthread_attr_init(&attributes);
    pthread_attr_getstacksize(&attributes, &stack);
    pthread_attr_setstacksize(&attributes, stack > SMALLEST_STACK ? stack : SMALLEST_STACK);

    pthread_t thread;
    pthread_sigmask(SIG_SETMASK, &blocked, &callers);
    int error = pthread_create(&thread, &attributes, body, argument);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    pthread_attr_destroy(&attributes);
    if (error != 0) {
        td_fatal("cannot start the thread %s: %s", name, strerror(error));
    }
    pthread_setname_np(thread, name);
    return thread;
}

void td_thread_prefer_latency(void)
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
        .policy = SCHED_OTHER,
        .nice = getpriority(PRIO_PROCESS, 0),
        .runtime = 100 * TD_MICROSECOND,
    };
    syscall(SYS_sched_setattr, 0, &attributes, 0);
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
