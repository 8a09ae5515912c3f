#include "console.h"

#include "files.h"
#include "interrupt.h"
#include "ranks.h"
#include "support/sleep.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUFFER_SIZE = 1 << 15 };

#define FIRST_PROGRESS TD_SECOND
#define PAUSE_ON_TERMINAL (200 * TD_MILLISECOND)
#define PAUSE_IN_LOG (60 * TD_SECOND)

static const int files[TD_STREAMS] = {STDOUT_FILENO, STDERR_FILENO};

/* One for both streams, which keeps their order if they lead to the same place. */
static td_bytes_t buffer;
static int buffered_stream;
static bool is_in_line[TD_STREAMS];
static int progress_width; /* on the terminal now */

static void erase_progress(void)
{
    if (progress_width > 0) {
        dprintf(STDERR_FILENO, "\r%*s\r", progress_width, "");
        progress_width = 0;
    }
}

static void write_out(const char *bytes, size_t size)
{
    if (progress_width > 0 && isatty(files[buffered_stream])) {
        erase_progress();
    }
    if (!td_write_all(files[buffered_stream], bytes, size)) {
        const char *reason = strerror(errno);
        erase_progress();
        td_ranks_abort("cannot write to standard %s: %s",
                       buffered_stream == TD_STDOUT ? "output" : "error", reason);
    }
    td_interrupt_postpone();
}

void td_console_flush(void)
{
    if (buffer.size > 0) {
        write_out(buffer.data, buffer.size);
        td_bytes_clear(&buffer);
    }
}

void td_console_write(int stream, const char *bytes, size_t size)
{
    if (stream != buffered_stream || buffer.size + size > BUFFER_SIZE) {
        td_console_flush();
    }
    buffered_stream = stream;
    if (size > BUFFER_SIZE) {
        write_out(bytes, size);
    } else {
        td_bytes_add(&buffer, bytes, size);
    }
    is_in_line[stream] = size > 0 ? bytes[size - 1] != '\n' : is_in_line[stream];
}

static bool is_stderr_in_line(void)
{
    struct stat out, err;
    return is_in_line[TD_STDERR] || (is_in_line[TD_STDOUT] && fstat(STDOUT_FILENO, &out) == 0 &&
                                     fstat(STDERR_FILENO, &err) == 0 && out.st_dev == err.st_dev &&
                                     out.st_ino == err.st_ino);
}

/* What follows a pipe may write to the terminal as well. */
static bool has_terminal_to_itself(void)
{
    struct stat out;
    return tcgetpgrp(STDERR_FILENO) == getpgrp() && fstat(STDOUT_FILENO, &out) == 0 &&
           !S_ISFIFO(out.st_mode);
}

void td_console_progress(uint32_t done, uint32_t failed, uint32_t total)
{
    static td_time_t start, last_look, last_in_log;
    td_time_t now = td_now();
    if (start == 0) {
        start = last_in_log = now;
    }
    if (now - start < FIRST_PROGRESS || now - last_look < PAUSE_ON_TERMINAL || done == total) {
        return;
    }
    last_look = now;
    bool is_in_place = has_terminal_to_itself();
    if (is_stderr_in_line() || (!is_in_place && now - last_in_log < PAUSE_IN_LOG)) {
        return;
    }
    td_console_flush();
    erase_progress();
    int width =
        dprintf(STDERR_FILENO, "targetDART: %u of %u done, %u failed, after %lld s%s", done, total,
                failed, (long long)((now - start) / TD_SECOND), is_in_place ? "" : "\n");
    progress_width = is_in_place ? width : 0;
    last_in_log = now;
}

void td_console_make_room(void)
{
    if (is_stderr_in_line()) {
        td_console_write(TD_STDERR, "\n", 1);
        is_in_line[TD_STDOUT] = false;
    }
    td_console_close();
}

void td_console_close(void)
{
    td_console_flush();
    erase_progress();
}
