#include "pool.h"

#include "exits.h"
#include "signals.h"

#include <fenv.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { SPARE_STACK = 64 << 10, STACK_GAP = 1 << 20, UNLIMITED_STACK = 1 << 30 };

typedef struct servant {
    struct servant *next;
    size_t stack_size;
    atomic_uint has_job;
    td_job_t *job;
    void *argument;
    cpu_set_t cpus;
    femode_t float_mode;
} servant_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static servant_t *idle;

static _Thread_local char *stack_end;

size_t td_pool_default_stack(void)
{
    static atomic_size_t size;
    if (size == 0) {
        struct rlimit limit;
        getrlimit(RLIMIT_STACK, &limit);
        size = limit.rlim_cur == RLIM_INFINITY ? UNLIMITED_STACK : limit.rlim_cur;
    }
    return size;
}

void td_pool_set_stack(pthread_attr_t *attributes, size_t size)
{
    pthread_attr_setstacksize(attributes, size + TD_SIGNAL_STACK + SPARE_STACK);
    pthread_attr_setguardsize(attributes, STACK_GAP);
}

void td_pool_trim_stack(void)
{
    uintptr_t page = (uintptr_t)getpagesize(), begin = ((uintptr_t)stack_end + page) & -page;
    uintptr_t end = ((uintptr_t)__builtin_frame_address(0) - SPARE_STACK) & -page;
    if (begin < end) {
        madvise((void *)begin, end - begin, MADV_DONTNEED);
    }
}

static void wait_for_job(servant_t *self)
{
    self->has_job = false;
    pthread_mutex_lock(&lock);
    self->next = idle;
    idle = self;
    pthread_mutex_unlock(&lock);
    while (!self->has_job) {
        td_futex_wait(&self->has_job, false, 0);
    }
}

static void *serve(void *argument)
{
    servant_t *self = argument;
    char signal_stack[TD_SIGNAL_STACK];
    td_signals_init_thread(signal_stack);
    td_exits_watch_thread();
    stack_end = (char *)((uintptr_t)signal_stack - self->stack_size);
    pthread_setname_np(pthread_self(), "td-instance");
    sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
    for (;;) {
        sched_setaffinity(0, sizeof self->cpus, &self->cpus);
        fesetmode(&self->float_mode);
        if (!self->job(self->argument)) {
            break;
        }
        wait_for_job(self);
    }
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    stack_end = NULL;
    free(self);
    return NULL;
}

static servant_t *take_idle(size_t stack_size)
{
    pthread_mutex_lock(&lock);
    servant_t **link = &idle;
    while (*link != NULL && (*link)->stack_size != stack_size) {
        link = &(*link)->next;
    }
    servant_t *servant = *link;
    if (servant != NULL) {
        *link = servant->next;
    }
    pthread_mutex_unlock(&lock);
    return servant;
}

static int create(servant_t *servant)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    td_pool_set_stack(&attributes, servant->stack_size);
    pthread_t handle;
    int error = pthread_create(&handle, &attributes, serve, servant);
    pthread_attr_destroy(&attributes);
    if (error != 0) {
        free(servant);
    }
    return error;
}

int td_pool_start(td_job_t *job, void *argument, size_t stack_size)
{
    servant_t *waiting = take_idle(stack_size);
    servant_t *servant = waiting != NULL ? waiting : td_allocate_zeroed(1, sizeof *servant);
    servant->stack_size = stack_size;
    servant->job = job;
    servant->argument = argument;
    sched_getaffinity(0, sizeof servant->cpus, &servant->cpus);
    fegetmode(&servant->float_mode);
    if (waiting == NULL) {
        return create(servant);
    }
    servant->has_job = true;
    td_futex_wake(&servant->has_job, 1);
    return 0;
}

/* A child process has none of the threads. */
static void forget_threads(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    idle = NULL;
}

__attribute__((constructor)) static void prepare_for_children(void)
{
    pthread_atfork(NULL, NULL, forget_threads);
}
