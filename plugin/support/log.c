#include "support/log.h"

#include "support/status.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static atomic_int log_rank = -1;

void td_log_set_rank(int rank)
{
    log_rank = rank;
}

int td_log_rank(void)
{
    return log_rank;
}

static void print_line(const char *severity, const char *format, va_list arguments)
{
    char text[2048];
    vsnprintf(text, sizeof text, format, arguments);
    int rank = log_rank;
    if (rank < 0) {
        dprintf(STDERR_FILENO, "targetDART: %s%s\n", severity, text);
    } else {
        dprintf(STDERR_FILENO, "targetDART rank %d: %s%s\n", rank, severity, text);
    }
}

void td_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("", format, arguments);
    va_end(arguments);
}

void td_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("warning: ", format, arguments);
    va_end(arguments);
}

void td_fatal(const char *format, ...)
{
    /* Save what the program has printed, unless a thread that may never return holds the stream. */
    if (ftrylockfile(stdout) == 0) {
        fflush(stdout);
    }
    va_list arguments;
    va_start(arguments, format);
    print_line("error: ", format, arguments);
    va_end(arguments);
    _exit(EXIT_FAILURE);
}

static void *require(void *memory, size_t size)
{
    if (memory == NULL && size > 0) {
        td_fatal("out of memory: cannot allocate %zu bytes", size);
    }
    return memory;
}

void *td_allocate(size_t size)
{
    return require(malloc(size), size);
}

void *td_allocate_zeroed(size_t count, size_t size)
{
    return require(calloc(count, size), count * size);
}

void *td_allocate_aligned(size_t alignment, size_t size)
{
    return require(aligned_alloc(alignment, size), size);
}

void *td_reallocate(void *memory, size_t size)
{
    return require(realloc(memory, size), size);
}

const char *td_status_text(td_status_t status)
{
    static const char *const texts[TD_STATUS_COUNT] = {
        [TD_OK] = "success",
        [TD_ERR_NO_MEMORY] = "out of memory",
        [TD_ERR_INVALID] = "invalid input",
        [TD_ERR_NO_IMAGE] = "the program holds no code for the device",
        [TD_ERR_DEVICE] = "a device operation failed",
        [TD_ERR_RETURNED] = "another rank returned the task",
    };
    return texts[status];
}
