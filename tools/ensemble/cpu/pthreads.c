/* Threads that the program starts itself. They are real pthreads, so most calls work as they are.
 */
#include "exits.h"
#include "heap.h"
#include "openmp/openmp.h"
#include "pool.h"
#include "resources.h"
#include "signals.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

typedef struct {
    td_thread_t thread;
    void *(*body)(void *);
    void *argument, *result;
} launch_t;

static void run_body(void *argument)
{
    launch_t *launch = argument;
    launch->result = launch->body(launch->argument);
}

/* Also after pthread_exit and cancellation. */
static void depart(void *argument)
{
    launch_t *launch = argument;
    td_instance_t *instance = launch->thread.instance;
    if (launch->thread.is_inside) {
        td_openmp_end_thread();
        td_libc_free(td_thread_block);
    }
    instance->pthread_count--;
    td_futex_wake(&instance->pthread_count, INT_MAX);
    td_thread_dismiss(&launch->thread);
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    free(launch);
}

static void *run_thread(void *argument)
{
    launch_t *launch = argument;
    char signal_stack[TD_SIGNAL_STACK];
    td_signals_init_thread(signal_stack);
    td_exits_watch_thread();
    void *volatile result = NULL;
    pthread_cleanup_push(depart, launch);
    td_thread_run(&launch->thread, run_body, launch);
    result = launch->result;
    pthread_cleanup_pop(true);
    return result;
}

/* A stack of the program's own would be released under the thread, so it only gives the size. */
static bool copy_attributes(const pthread_attr_t *wish, pthread_attr_t *attributes_p)
{
    int state = PTHREAD_CREATE_JOINABLE;
    size_t size = 0;
    pthread_attr_init(attributes_p);
    pthread_attr_getstacksize(wish != NULL ? wish : attributes_p, &size);
    pthread_attr_getdetachstate(wish != NULL ? wish : attributes_p, &state);
    td_pool_set_stack(attributes_p, size);
    pthread_attr_setdetachstate(attributes_p, state);
    return state == PTHREAD_CREATE_JOINABLE;
}

int td_instance_start_thread(pthread_t *handle_p, const pthread_attr_t *wish, void *(*body)(void *),
                             void *argument)
{
    pthread_attr_t attributes;
    bool is_joinable = copy_attributes(wish, &attributes);
    *handle_p = 0;
    td_instance_t *instance = td_guard();
    launch_t *launch = td_allocate(sizeof *launch);
    *launch = (launch_t){.body = body, .argument = argument};
    td_thread_admit(instance, &launch->thread);
    instance->pthread_count++;
    /* The new thread may detach itself at once, and must then find its entry. */
    td_lock();
    int error = pthread_create(handle_p, &attributes, run_thread, launch);
    if (error == 0 && is_joinable) {
        TD_ARRAY_PUSH(&instance->resources,
                      (td_resource_t){.kind = TD_PTHREAD, .address = (void *)*handle_p});
    }
    td_unlock();
    if (error != 0) {
        instance->pthread_count--;
        td_thread_unlist(&launch->thread);
        free(launch);
    }
    pthread_attr_destroy(&attributes);
    td_unguard();
    return error;
}

/* A thread that was stopped inside pthread_join would keep the other from being detached. */
int td_libc_pthread_join(pthread_t handle, void **result_p)
{
    for (;;) {
        struct timespec deadline = td_timespec(td_now() + 10 * TD_MILLISECOND);
        td_guard();
        bool is_listed = td_resources_find(td_lock(), (void *)handle, -1) != NULL;
        td_unlock();
        void *result = NULL;
        int error =
            is_listed ? pthread_clockjoin_np(handle, &result, CLOCK_MONOTONIC, &deadline) : EINVAL;
        if (error == 0) {
            /* A newer thread may have the same handle already, but any one entry stands for it. */
            td_resources_drop((void *)handle);
        }
        td_unguard();
        if (error == 0 && result_p != NULL) {
            *result_p = result;
        }
        if (error != ETIMEDOUT) {
            return error;
        }
    }
}

/* The main thread belongs to the pool, and is not listed. */
int td_libc_pthread_detach(pthread_t handle)
{
    td_guard();
    int error = td_resources_drop((void *)handle) ? pthread_detach(handle) : 0;
    td_unguard();
    return error;
}

void td_instance_wait_for_threads(void)
{
    atomic_uint *running = &td_self->instance->pthread_count;
    for (unsigned count; (count = *running) > 0;) {
        td_wait(running, count);
    }
}

void td_instance_exit_thread(void *result)
{
    pthread_exit(result);
}
