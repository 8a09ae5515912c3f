/* thread.h: the runtime's own threads. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* The signals that these threads block. */
sigset_t td_thread_mask(void);

/* Like pthread_create, for a thread that does not keep the process alive; see census.h. */
int td_thread_create_servant(pthread_t *thread_p, const pthread_attr_t *attributes,
                             void *(*body)(void *), void *argument);

/* A servant that takes none of the signals sent to the process; name has at most 15 characters. */
pthread_t td_thread_start(const char *name, void *(*body)(void *), void *argument);

/* Likewise, for one of many that need little stack, and must fit under `ulimit -v`. */
pthread_t td_thread_start_small(const char *name, void *(*body)(void *), void *argument);

/* Likewise, for a thread that runs the program's code. Its stack has at least this size, and is as
 * large as `ulimit -s` lets the main thread's grow. */
pthread_t td_thread_start_with_stack(size_t least, const char *name, void *(*body)(void *),
                                     void *argument);

/* The same, but returns false where that would stop the process. */
bool td_thread_try_with_stack(size_t least, const char *name, void *(*body)(void *),
                              void *argument);

/* Asks Linux to run the calling thread promptly when it wakes on a core that a kernel occupies. */
void td_thread_prefer_latency(void);

/* Asks Linux to let the running thread finish its time slice when the calling thread wakes. */
void td_thread_prefer_throughput(void);

/* The same, and to run any other thread promptly when that wakes on its core. */
void td_thread_prefer_giving_way(void);

/* Calls the function when the calling thread ends, before libraries clean up after it. For the
 * thread that calls exit(), that is before all exit handlers. */
void td_thread_at_exit(void (*function)(void));
