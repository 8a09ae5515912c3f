/* pool.h: threads that serve one instance after another. Any thread may call. */
#pragma once

#include "instance.h"

/* Returns false if its thread must not be used again. */
typedef bool td_job_t(void *argument);

/* The thread gets the caller's CPUs and floating-point mode. Returns an errno value, or 0. */
int td_pool_start(td_job_t *job, void *argument, size_t stack_size);

/* That of a process's first thread. */
size_t td_pool_default_stack(void);

/* Room for the runtime's own frames, beyond what the program is promised. */
void td_pool_set_stack(pthread_attr_t *attributes, size_t size);

/* Returns the pages of the calling pool thread's stack that lie below its frame. */
void td_pool_trim_stack(void);
