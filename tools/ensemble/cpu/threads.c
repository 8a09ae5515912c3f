/* How threads enter an instance, and how they all leave it. */
#include "instance.h"

#include "children.h"
#include "heap.h"
#include "openmp/openmp.h"
#include "signals.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* What a guarded call into libc may need of the stack. */
enum { GUARDED_STACK = 40 << 10 };

TD_THREAD_LOCAL td_thread_t *td_self;
TD_THREAD_LOCAL void *td_block, *td_thread_block;

void td_futex_wait(atomic_uint *word, unsigned value, td_time_t timeout)
{
    int program_errno = errno;
    struct timespec span = td_timespec(timeout);
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, timeout > 0 ? &span : NULL, NULL, 0);
    errno = program_errno;
}

void td_futex_wake(atomic_uint *word, int sleepers)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, sleepers, NULL, NULL, 0);
}

td_instance_t *td_guard(void)
{
    /* A stack that is about to overflow does so here, where only the instance suffers. */
    if (td_self->guards == 0) {
        (void)*((volatile char *)__builtin_frame_address(0) - GUARDED_STACK);
    }
    td_self->guards++;
    atomic_signal_fence(memory_order_seq_cst);
    return td_self->instance;
}

void td_unguard(void)
{
    atomic_signal_fence(memory_order_seq_cst);
    if (--td_self->guards > 0 || !td_self->is_inside) {
        return;
    }
    if (td_self->instance->is_ending) {
        td_thread_leave();
    }
    if (td_self->instance->due_signals != 0) {
        td_signals_deliver_due(NULL);
    }
}

td_instance_t *td_lock(void)
{
    td_instance_t *instance = td_guard();
    pthread_mutex_lock(&instance->lock);
    return instance;
}

void td_unlock(void)
{
    pthread_mutex_unlock(&td_self->instance->lock);
    td_unguard();
}

void td_wait(atomic_uint *word, unsigned value)
{
    const td_instance_t *instance = td_guard();
    if (!instance->is_ending) {
        /* With a timeout, a signal ends the wait even if it restarts other calls. */
        bool has_handlers = instance->actions != NULL && td_instance_is_main_thread();
        td_futex_wait(word, value, has_handlers ? TD_SECOND : 0);
    }
    td_unguard();
}

enum { FREE, HELD, CONTENDED };

bool td_mutex_try(atomic_uint *word)
{
    return atomic_compare_exchange_strong(word, &(unsigned){FREE}, HELD);
}

void td_mutex_lock(atomic_uint *word)
{
    enum { TRIES = 100 }; /* most sections are shorter than a sleep */
    for (int i = 0; i < TRIES; i++) {
        if (*word == FREE && td_mutex_try(word)) {
            return;
        }
        td_relax();
    }
    while (atomic_exchange(word, CONTENDED) != FREE) {
        td_wait(word, CONTENDED);
    }
}

void td_mutex_unlock(atomic_uint *word)
{
    if (atomic_exchange(word, FREE) == CONTENDED) {
        td_futex_wake(word, 1);
    }
}

void td_instance_lock_library(void)
{
    if (td_self->instance->has_had_threads) {
        td_mutex_lock(&td_self->instance->library_lock);
    }
}

void td_instance_unlock_library(void)
{
    if (td_self->instance->has_had_threads) {
        td_mutex_unlock(&td_self->instance->library_lock);
    }
}

void td_thread_admit(td_instance_t *instance, td_thread_t *thread)
{
    thread->instance = instance;
    pthread_mutex_lock(&instance->lock);
    if (instance->threads != NULL) {
        instance->has_had_threads = true;
        instance->threads->link = &thread->next;
    }
    thread->next = instance->threads;
    thread->link = &instance->threads;
    instance->threads = thread;
    instance->thread_count++;
    pthread_mutex_unlock(&instance->lock);
}

void td_thread_renew_block(void)
{
    const td_program_t *program = td_self->instance->program;
    td_block_shape_t shape = program->thread_block;
    if (shape.size > 0) {
        td_thread_block = td_heap_take_zeroed(shape.alignment, shape.size);
        program->initialise_thread(td_block, td_thread_block);
    }
}

static td_time_t cpu_time_of(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return time.tv_sec * TD_SECOND + time.tv_nsec;
}

td_time_t td_instance_cpu_time(void)
{
    td_instance_t *instance = td_lock();
    td_time_t sum = instance->cpu_time;
    for (const td_thread_t *thread = instance->threads; thread != NULL; thread = thread->next) {
        clockid_t clock;
        if (thread->is_inside && pthread_getcpuclockid(thread->handle, &clock) == 0) {
            sum += cpu_time_of(clock) - thread->cpu_time_before;
        }
    }
    td_unlock();
    return sum;
}

void td_thread_run(td_thread_t *thread, void (*body)(void *), void *argument)
{
    td_self = thread;
    td_block = thread->instance->block;
    thread->handle = pthread_self();
    thread->cpu_time_before = cpu_time_of(CLOCK_THREAD_CPUTIME_ID);
    uselocale(thread->instance->locale != NULL ? thread->instance->locale : LC_GLOBAL_LOCALE);
    getcontext(&thread->landing);
    if (!thread->instance->is_ending) {
        thread->is_inside = true;
        td_thread_renew_block();
        errno = 0;
        body(argument);
    }
}

void td_thread_leave(void)
{
    td_self->is_inside = false;
    td_self->guards = 0;
    setcontext(&td_self->landing);
    abort();
}

static void ask_others_to_stop(td_instance_t *instance)
{
    pthread_mutex_lock(&instance->lock);
    for (const td_thread_t *thread = instance->threads; thread != NULL; thread = thread->next) {
        if (thread->is_inside) {
            pthread_kill(thread->handle, TD_STOP_SIGNAL);
        }
    }
    pthread_mutex_unlock(&instance->lock);
}

/* A signal may find a thread where it cannot stop, so they are repeated. */
static void stop_others(td_instance_t *instance)
{
    enum { PAUSE = 200 * TD_MICROSECOND, PAUSE_FOR_EACH = 20 * TD_MICROSECOND };
    td_openmp_wake_idle(instance);
    for (unsigned count; (count = instance->thread_count) > 1;) {
        td_futex_wait(&instance->thread_count, count, PAUSE + (td_time_t)count * PAUSE_FOR_EACH);
        if (instance->thread_count == count) {
            ask_others_to_stop(instance);
        } else {
            instance->stopping_since = td_now();
        }
    }
}

/* Never returns if the thread was stopped with one of glibc's locks, which its supervisor sees. */
static void try_shared_locks(void)
{
    enum { BEYOND_CACHE = 4096 };
    FILE *stream = fmemopen(NULL, BEYOND_CACHE, "w");
    if (stream != NULL) {
        fclose(stream);
    }
}

void td_thread_dismiss(td_thread_t *thread)
{
    td_instance_t *instance = thread->instance;
    thread->is_inside = false;
    if (thread->is_tainted) {
        try_shared_locks();
    }
    if (thread->has_ended_instance) {
        stop_others(instance);
    }
    uselocale(LC_GLOBAL_LOCALE);
    free(thread->line);
    td_self = NULL;
    if (!instance->is_ending) {
        instance->cpu_time += cpu_time_of(CLOCK_THREAD_CPUTIME_ID) - thread->cpu_time_before;
    }
    td_thread_unlist(thread);
}

void td_thread_unlist(td_thread_t *thread)
{
    td_instance_t *instance = thread->instance;
    pthread_mutex_lock(&instance->lock);
    if (!instance->is_ending) {
        td_heap_give_back(&instance->heap, &thread->cache);
    }
    *thread->link = thread->next;
    if (thread->next != NULL) {
        thread->next->link = thread->link;
    }
    if (--instance->thread_count <= 1 && instance->has_had_threads) {
        td_futex_wake(&instance->thread_count, INT_MAX);
    }
    pthread_mutex_unlock(&instance->lock);
}

void td_instance_end(int status, int signal, bool flushes_streams)
{
    td_instance_t *instance = td_self->instance;
    if (signal == SIGABRT) {
        td_signals_call_handler(signal, NULL, NULL);
    }
    if (instance->is_forked) {
        td_end_child(status, signal, flushes_streams);
    }
    td_self->is_inside = false;
    if (!atomic_exchange(&instance->is_ending, true)) {
        instance->status = status;
        instance->signal = signal;
        instance->flushes_streams = flushes_streams;
        instance->stopping_since = td_now();
        td_self->has_ended_instance = true;
    }
    td_thread_leave();
}

void td_instance_fail(const char *format, ...)
{
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    dprintf(td_self->instance->standard[STDERR_FILENO], "targetDART: error: %s\n", text);
    td_instance_end(128 + SIGABRT, SIGABRT, false);
}

static void record_fatality(const td_instance_t *instance, int status)
{
    const char *words = instance->text + instance->request->text;
    words += strlen(words) + 1;
    td_fatality_t fatality = {.status = status};
    for (uint32_t i = 1; i < instance->request->argc; i++) {
        fatality.size += strlen(words + fatality.size) + 1;
    }
    int file = open(instance->text, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    struct iovec parts[] = {{&fatality, sizeof fatality}, {(void *)words, fatality.size}};
    if (file >= 0) {
        (void)!writev(file, parts, 2);
    }
}

void td_end_job(const td_instance_t *instance, int status, const char *why)
{
    char text[256];
    int length = snprintf(text, sizeof text,
                          "targetDART: error: line %u: %s, so no other instance can go on\n",
                          instance->request->line, why);
    (void)!write(STDERR_FILENO, text, length);
    if (!instance->is_forked) {
        record_fatality(instance, status);
    }
    _exit(status);
}

bool td_instance_is_main_thread(void)
{
    return td_self == td_self->instance->main;
}
