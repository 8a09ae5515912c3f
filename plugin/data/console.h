/* console.h: a region that names stdout or stderr gets the host's pointer as an argument. Its task
 * carries a mark instead, which each rank turns into its own stream. Any thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Arbitrary, and neither addresses nor numbers that arithmetic on doubles gives. */
#define TD_STDOUT_MARK UINT64_C(0xfff5c3a96d1e7b41)
#define TD_STDERR_MARK UINT64_C(0xfff5c3a96d1e7b42)

/* Returns whether the value was one of the streams. */
static inline bool td_console_mark(uint64_t *value)
{
    bool is_stream = *value == (uintptr_t)stdout || *value == (uintptr_t)stderr;
    if (is_stream) {
        *value = *value == (uintptr_t)stdout ? TD_STDOUT_MARK : TD_STDERR_MARK;
    }
    return is_stream;
}

static inline void *td_console_resolve(void *argument)
{
    return (uintptr_t)argument == TD_STDOUT_MARK   ? stdout
           : (uintptr_t)argument == TD_STDERR_MARK ? stderr
                                                   : argument;
}
