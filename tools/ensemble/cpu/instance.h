/* instance.h: an instance on the CPU, and its threads.
 *
 * A thread may be taken out of the program at any instruction. So the runtime changes what outlasts
 * the thread only between td_guard() and td_unguard(), and waits only through td_wait(). */
#pragma once

#include "runtime.h"

#include "support/array.h"
#include "support/sleep.h"

#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <ucontext.h>

#define TD_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* A second name that glibc's headers may choose for a function. */
#define TD_ALIAS(name, original)                                                                   \
    extern __typeof__(td_libc_##original) td_libc_##name                                           \
        __attribute__((alias("td_libc_" #original)))

enum { TD_STANDARD_FILES = 3, TD_SIZE_CLASSES = 65 };

typedef enum { TD_DESCRIPTOR, TD_STREAM, TD_FOLDER, TD_MAPPING, TD_CHILD, TD_PTHREAD } td_kind_t;

typedef struct {
    td_kind_t kind;
    int number;  /* a descriptor, also that of a stream or folder; else 0 or less */
    pid_t child; /* also behind a stream from popen */
    void *address;
    size_t size;       /* of a mapping */
    bool is_announced; /* by SIGCHLD */
} td_resource_t;

/* Small free blocks that a thread keeps to itself. */
typedef struct {
    struct td_block *first[TD_SIZE_CLASSES];
    uint8_t surplus[TD_SIZE_CLASSES];
    char *next, *end; /* never used yet */
    size_t chunk_size;
} td_cache_t;

typedef struct {
    struct td_large *large;
    struct td_block *_Atomic batches[TD_SIZE_CLASSES]; /* changed under the lock */
    atomic_bool has_freed_large;
} td_heap_t;

typedef struct td_thread {
    struct td_thread *next, **link; /* in the instance's list */
    struct td_instance *instance;
    pthread_t handle;
    ucontext_t landing;
    atomic_bool is_inside; /* other threads read it */
    volatile sig_atomic_t guards;
    td_time_t cpu_time_before;
    int requests_to_stop;
    bool has_ended_instance;
    bool is_tainted; /* it was taken out of a library, so it serves no further instance */
    td_cache_t cache;
    struct td_member *member; /* NULL until it meets OpenMP */
    void *spare_team;
    struct td_crew *crews;
    char *line; /* for getline, from glibc */
    size_t line_size;
} td_thread_t;

typedef struct td_instance {
    const td_program_t *program;
    const td_request_t *request;
    const char *text; /* the batch's */
    uint32_t thread_limit, default_threads;
    void *block;
    td_time_t start;
    bool is_forked; /* this is the child process of an instance */

    atomic_bool is_ending;
    int status, signal;
    bool flushes_streams;
    _Atomic td_time_t stopping_since; /* 0 unless threads are being stopped */

    pthread_mutex_t lock; /* for the threads, the heap and the resources */
    td_thread_t *threads, *main;
    atomic_uint thread_count, pthread_count;
    atomic_bool has_had_threads;
    _Atomic td_time_t cpu_time; /* of threads that have left */
    atomic_uint library_lock;

    td_heap_t heap;
    TD_ARRAY(td_resource_t) resources;
    int standard[TD_STANDARD_FILES]; /* the descriptors that the program knows as 0, 1 and 2 */
    bool is_closed[TD_STANDARD_FILES];
    FILE *streams[TD_STANDARD_FILES];
    struct td_capture *captures; /* of stdout and stderr; NULL if they are the process's */
    bool has_had_children;
    atomic_uint waiters; /* threads that wait for a child */
    char *folder;        /* NULL until the program changes it */
    locale_t locale;

    struct sigaction *_Atomic actions; /* NULL until the program sets one */
    _Atomic td_time_t alarm;
    td_time_t alarm_period;
    atomic_uint due_signals; /* for the main thread; bit N is signal N */

    struct td_crew *crews;
    atomic_uint workers, busy_workers;
} td_instance_t;

extern TD_THREAD_LOCAL td_thread_t *td_self;
extern TD_THREAD_LOCAL void *td_block, *td_thread_block;

/* The instance's threads count as such from here, also before they run. Needs a guard. */
void td_thread_admit(td_instance_t *instance, td_thread_t *thread);

/* Undoes that for a thread that has not started. */
void td_thread_unlist(td_thread_t *thread);

/* On an admitted thread, runs `body` until it returns or the instance ends. */
void td_thread_run(td_thread_t *thread, void (*body)(void *), void *argument);

/* Follows td_thread_run(). If the thread has ended the instance, it first stops the others. */
void td_thread_dismiss(td_thread_t *thread);

/* Returns from td_thread_run(). */
_Noreturn void td_thread_leave(void);

/* Gives the caller new thread-local variables. */
void td_thread_renew_block(void);

/* These nest, keep errno, and return the caller's instance. The last one leaves if that is ending,
 * and delivers the signals that are due. */
td_instance_t *td_guard(void);
void td_unguard(void);

/* A guard, and the instance's lock. */
td_instance_t *td_lock(void);
void td_unlock(void);

/* For the threads of an instance: sleeps a while if the word has this value. */
void td_wait(atomic_uint *word, unsigned value);

/* For any thread. A timeout of 0 is none. */
void td_futex_wait(atomic_uint *word, unsigned value, td_time_t timeout);
void td_futex_wake(atomic_uint *word, int sleepers);

/* A lock in one word of the program's memory, which starts as 0. */
void td_mutex_lock(atomic_uint *word);
bool td_mutex_try(atomic_uint *word);
void td_mutex_unlock(atomic_uint *word);

static inline void td_relax(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

td_time_t td_instance_cpu_time(void);

/* The value in the instance's environment, or NULL. */
const char *td_variable(const char *name);

/* Ends the instance as abort() does, with a message on its stderr. */
_Noreturn void td_instance_fail(const char *format, ...) TD_PRINTF(1);

/* Ends the process with a message that names the instance's line. Safe in a signal handler. */
_Noreturn void td_end_job(const td_instance_t *instance, int status, const char *why);
