/* runtime.h: what runtime/ offers to libc/ and to the code that targetdart-retarget adds.
 *
 * A team of GPU threads runs one instance after another, with thread 0 as the program's first
 * thread. A GPU has no longjmp, so an instance ends by returning: once td_is_ending() holds, the
 * added code leaves each function of the program and of libc/. runtime/ itself is never cut short.
 * Any thread of the team may call these, unless a comment says otherwise. */
#pragma once

#include "host_call.h"

#include <stdbool.h>
#include <stddef.h>

enum { TD_MOST_THREADS = 1024 };

uint32_t td_thread_number(void);
uint32_t td_team_size(void);

/* Thread 0, outside a job. Returns once each thread has returned from the job. */
void td_team_fork(void (*job)(void *), void *argument);

/* In a job. Waits until each other thread has called it too, or has returned from the job. */
void td_team_barrier(void);

/* The first call decides the result. */
void td_team_end(int status, int signal);
bool td_is_ending(void);

/* Ends the instance as a crash would, with a line on its stderr. */
void td_team_crash(const char *reason);

/* Orders the caller's accesses to memory for the team. */
void td_fence(void);

/* For loops that wait. */
void td_pause(void);

uint64_t td_nanoseconds(void);
uint64_t td_instance_start(void);
const char *td_instance_name(void);
int td_instance_pid(void);

/* The value of a variable that the loader has given it, or NULL. */
const char *td_instance_variable(const char *name);

int *td_errno(void);

/* The instance's memory, which is released when it ends. The alignment is a power of two. */
void *td_heap_allocate(size_t size, size_t alignment);
void td_heap_free(void *memory);
size_t td_heap_usable_size(void *memory);

/* A thread's own stack is small, and no other thread can reach it. This second one is in the heap.
 * Popping takes off the given memory and all that was pushed since. Pushing and td_stack_check()
 * end the instance if there is no room. */
void *td_stack_push(size_t size, size_t alignment);
void td_stack_pop(void *memory);
void td_stack_check(void);

/* memmove and memset by words. */
void td_move(void *to, const void *from, size_t size);
void td_fill(void *to, int byte, size_t size);

/* LLVM's vsnprintf. The arguments lie as in a struct. */
int td_format(char *text, size_t size, const char *format, const void *arguments);

/* To TD_STDOUT or TD_STDERR. */
void td_output(int stream, const void *bytes, size_t size);

/* Returns minus errno if it fails. Files that are still open are closed when the instance ends. */
int64_t td_host_call(const td_call_t *call);
