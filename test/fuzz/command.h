/* command.h: runs a subcommand of `targetdart` on a trace, within the fuzzer.
 *
 * The command ends the process when it refuses a trace, and keeps its cautions for ever. The linker
 * sends those calls here, and what a refused run has allocated is freed.
 */
#pragma once

#include "base/text.h"
#include "commands.h"
#include "fuzz.h"

#include <getopt.h>
#include <sanitizer/allocator_interface.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static jmp_buf refusal;
static char message[1024];
static _Thread_local bool is_in_command;
static void *blocks[1 << 16];
static size_t block_count;

static void on_malloc(const volatile void *block, size_t size)
{
    (void)size;
    if (is_in_command) {
        REQUIRE(block_count < sizeof blocks / sizeof *blocks);
        blocks[block_count++] = (void *)block;
    }
}

/* Under the fuzzer's own instrumentation, this search would take most of the time. */
__attribute__((no_sanitize("coverage", "undefined"))) static void
on_free(const volatile void *block)
{
    for (size_t i = is_in_command ? block_count : 0; i > 0; i--) {
        if (blocks[i - 1] == block) {
            blocks[i - 1] = blocks[--block_count];
            break;
        }
    }
}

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

void __wrap_td_output_finish(FILE *stream)
{
    fflush(stream);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    REQUIRE(freopen("/dev/null", "w", stdout) != NULL);
    td_put_json_text(stdout, "\xc3\xa9"); /* makes the buffer and the locale, which must last */
    __sanitizer_install_malloc_and_free_hooks(on_malloc, on_free);
    return 0;
}

/* The words end in NULL, and follow the subcommand's name. Returns why it refused, or NULL. */
static const char *run_command(int (*command)(int, char **), char **words, const void *trace,
                               size_t size)
{
    close(STDIN_FILENO);
    REQUIRE(memfd_create("trace", 0) == STDIN_FILENO);
    REQUIRE(pwrite(STDIN_FILENO, trace, size, 0) == (ssize_t)size);
    int count = 0;
    while (words[count] != NULL) {
        count++;
    }
    optind = 0;
    block_count = 0;
    if (setjmp(refusal) == 0) {
        is_in_command = true;
        REQUIRE(command(count, words) == EXIT_SUCCESS);
        is_in_command = false;
        return NULL;
    }
    is_in_command = false;
    while (block_count > 0) {
        free(blocks[--block_count]);
    }
    return message;
}
