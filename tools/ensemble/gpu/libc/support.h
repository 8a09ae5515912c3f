/* support.h: shared by this folder, the part of libc that each instance on a GPU has to itself.
 * It is compiled like the program, with glibc's headers, and each td_libc_NAME stands in for NAME.
 */
#pragma once

#include "runtime.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <string.h>

/* A program may have functions of its own with these names. */
#pragma redefine_extname clock_gettime td_libc_clock_gettime
#pragma redefine_extname close td_libc_close
#pragma redefine_extname fdopen td_libc_fdopen
#pragma redefine_extname getdelim td_libc_getdelim
#pragma redefine_extname lseek td_libc_lseek
#pragma redefine_extname open td_libc_open
#pragma redefine_extname read td_libc_read
#pragma redefine_extname rmdir td_libc_rmdir
#pragma redefine_extname strdup td_libc_strdup
#pragma redefine_extname unlink td_libc_unlink
#pragma redefine_extname vasprintf td_libc_vasprintf
#pragma redefine_extname write td_libc_write

static inline bool try_lock(atomic_int *lock)
{
    return atomic_load_explicit(lock, memory_order_relaxed) == 0 && atomic_exchange(lock, 1) == 0;
}

static inline void lock(atomic_int *lock)
{
    while (!try_lock(lock)) {
        td_pause();
    }
}

static inline void unlock(atomic_int *lock)
{
    atomic_store(lock, 0);
}

/* Its holder may take it again. */
typedef struct {
    atomic_int holder; /* the thread's number plus one */
    int depth;
} nest_lock_t;

static inline bool try_nest_lock(nest_lock_t *lock)
{
    int self = (int)td_thread_number() + 1, holder = atomic_load(&lock->holder);
    bool holds = holder == self ||
                 (holder == 0 && atomic_compare_exchange_strong(&lock->holder, &holder, self));
    if (holds) {
        lock->depth++;
    }
    return holds;
}

static inline void nest_lock(nest_lock_t *lock)
{
    while (!try_nest_lock(lock)) {
        td_pause();
    }
}

static inline void nest_unlock(nest_lock_t *lock)
{
    if (--lock->depth == 0) {
        atomic_store(&lock->holder, 0);
    }
}

static inline size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* After targetdart-retarget, all variable arguments lie here, in eight bytes each. */
static inline uint64_t *slots_of(va_list list)
{
    return list->overflow_arg_area;
}

/* Defines a function with variable arguments by a call that takes them as `list`. */
#define VARIADIC(name, parameters, last, call)                                                     \
    int td_libc_##name parameters                                                                  \
    {                                                                                              \
        va_list list;                                                                              \
        va_start(list, last);                                                                      \
        int result = call;                                                                         \
        va_end(list);                                                                              \
        return result;                                                                             \
    }

/* Defines a function by an expression. */
#define DEFINE(type, name, parameters, expression)                                                 \
    type td_libc_##name parameters                                                                 \
    {                                                                                              \
        return expression;                                                                         \
    }

#define VALUE(number) {.value = (uint64_t)(number)}
#define DESCRIPTOR(number) {.value = (uint64_t)(number), .kind = TD_DESCRIPTOR}
#define INPUT(bytes, size) {(uintptr_t)(bytes), least(size, TD_PAYLOAD + 1), TD_INPUT}
#define TEXT(text) INPUT(text, strlen(text) + 1)
#define OUTPUT(bytes, size) {(uintptr_t)(bytes), least(size, TD_PAYLOAD), TD_OUTPUT}
#define COUNTED(bytes, size) {(uintptr_t)(bytes), least(size, TD_PAYLOAD), TD_COUNTED_OUTPUT}

/* Gives -1 and sets errno if it fails. */
#define ASK_HOST(what, ...) or_errno(td_host_call(&(td_call_t){what, {__VA_ARGS__}}))

static inline long or_errno(int64_t result)
{
    if (result < 0) {
        errno = (int)-result;
    }
    return result < 0 ? -1 : result;
}
