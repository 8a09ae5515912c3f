/* refusal.h: runs a reader that ends the process when it refuses its input, within the fuzzer.
 *
 * Such a reader also keeps its cautions for ever. The linker sends those calls here, and what a
 * refused run has allocated is freed.
 */
#pragma once

#include "fuzz.h"

#include <sanitizer/allocator_interface.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static jmp_buf refusal;
static char message[1024];
static _Thread_local bool is_reading;
static void *blocks[1 << 16];
static size_t block_count;

static void on_malloc(const volatile void *block, size_t size)
{
    (void)size;
    if (is_reading) {
        REQUIRE(block_count < sizeof blocks / sizeof *blocks);
        blocks[block_count++] = (void *)block;
    }
}

/* Under the fuzzer's own instrumentation, this search would take most of the time. */
__attribute__((no_sanitize("coverage", "undefined"))) static void
on_free(const volatile void *block)
{
    for (size_t i = is_reading ? block_count : 0; i > 0; i--) {
        if (blocks[i - 1] == block) {
            blocks[i - 1] = blocks[--block_count];
            break;
        }
    }
}

_Noreturn void __wrap_td_fail_usage(const char *format, ...)
    __attribute__((alias("__wrap_td_fail")));
_Noreturn void __wrap_td_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    longjmp(refusal, 1);
}

void __wrap_td_caution(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
}

/* Once, after making whatever must outlast a run. */
static void watch_allocations(void)
{
    __sanitizer_install_malloc_and_free_hooks(on_malloc, on_free);
}

/* The reader finds the input on stdin. Returns why it refused, or NULL. */
static const char *run_reader(void (*reader)(void *), void *context, const void *input, size_t size)
{
    close(STDIN_FILENO);
    REQUIRE(memfd_create("input", 0) == STDIN_FILENO);
    REQUIRE(pwrite(STDIN_FILENO, input, size, 0) == (ssize_t)size);
    block_count = 0;
    if (setjmp(refusal) == 0) {
        is_reading = true;
        reader(context);
        is_reading = false;
        return NULL;
    }
    is_reading = false;
    while (block_count > 0) {
        free(blocks[--block_count]);
    }
    return message;
}
