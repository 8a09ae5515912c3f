#include "trace/file.h"

#include "support/log.h"
#include "support/thread.h"
#include "trace/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Linux cuts the write of a killed process only at a multiple of this, so no line crosses one. */
#define PAGE ((size_t)4096)

#define CHUNK (16 * PAGE)
#define MOST_WAITING ((size_t)4 << 20)

enum { STALL_SECONDS = 10 };

static const char *file_path;
static int descriptor = -1;
static bool is_claimed;
static pthread_t thread;
static td_eventcount_t wakeup;

static td_bytes_t waiting;
static uint64_t appended;

/* The writer's, while is_writing is set. */
static td_bytes_t writing;
static uint64_t written;

static atomic_bool is_writing, is_closing, has_failed;
static _Atomic td_time_t last_progress;

/* A full disk lets a file be opened, and so do devices that take no writes. */
static bool takes_writes(int file)
{
    return write(file, "", 0) == 0 && (fallocate(file, FALLOC_FL_KEEP_SIZE, 0, 1) == 0 ||
                                       (errno != ENOSPC && errno != EDQUOT));
}

td_status_t td_file_open(const char *path)
{
    if (descriptor >= 0) {
        return TD_OK;
    }
    /* A pipe without a reader must fail, and a closed stdout must not become the trace. */
    int opened = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0666);
    if (opened < 0 || !takes_writes(opened) ||
        (descriptor = fcntl(opened, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) < 0) {
        td_note("error: TD_TRACE: cannot write \"%s\": %s", path, strerror(errno));
    } else {
        fcntl(descriptor, F_SETFL, 0);
        file_path = path;
    }
    if (opened >= 0) {
        close(opened);
    }
    return descriptor >= 0 ? TD_OK : TD_ERR_INVALID;
}

static bool is_regular(void)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
}

bool td_file_has_older_content(void)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && status.st_size > 0;
}

static void fail(const char *reason)
{
    if (!atomic_exchange(&has_failed, true)) {
        td_warn("the trace ends early, and the job goes on: cannot write \"%s\": %s", file_path,
                reason);
    }
}

static void write_lines(void)
{
    uint64_t whole = written;
    for (size_t at = 0; at < writing.size && !has_failed;) {
        size_t part = CHUNK - written % CHUNK, rest = writing.size - at;
        ssize_t count = write(descriptor, writing.bytes + at, part < rest ? part : rest);
        if (count > 0) {
            at += count;
            written += count;
            last_progress = td_now();
        } else if (count == 0 || errno != EINTR) {
            int error = count == 0 ? ENOSPC : errno;
            uint64_t page = written / PAGE * PAGE;
            off_t end = (off_t)(page > whole ? page : whole);
            fail(strerror(is_regular() && ftruncate(descriptor, end) != 0 ? errno : error));
        }
    }
}

/* It has SIGPIPE and SIGXFSZ blocked, so it gets errors instead. */
static void *serve(void *unused)
{
    (void)unused;
    /* Only if needed: ext4 makes the closing of a truncated file wait for the disk. */
    if (is_regular() && td_file_has_older_content() && ftruncate(descriptor, 0) != 0) {
        fail(strerror(errno));
    }
    for (;;) {
        unsigned epoch = td_eventcount_read(&wakeup);
        if (is_writing) {
            write_lines();
            is_writing = false;
            td_eventcount_notify_one(&td_trace_wakeup);
        } else if (is_closing) {
            return NULL;
        } else {
            td_eventcount_wait(&wakeup, epoch, 3600 * TD_SECOND);
        }
    }
}

bool td_file_claim(void)
{
    /* Some cluster file systems have no locks. */
    if (is_regular() && flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        return false;
    }
    is_claimed = true;
    thread = td_thread_start("td-trace-file", serve, NULL);
    return true;
}

void td_file_append(const char *lines, size_t size)
{
    if (has_failed) {
        return;
    }
    size_t room = PAGE - appended % PAGE;
    if (size > room) {
        char *padding = td_bytes_extend(&waiting, room);
        memset(padding, ' ', room - 1);
        padding[room - 1] = '\n';
        appended += room;
    }
    memcpy(td_bytes_extend(&waiting, size), lines, size);
    appended += size;
}

void td_file_flush(void)
{
    if (is_writing || waiting.size == 0) {
        return;
    }
    td_bytes_t spare = {.bytes = writing.bytes, .capacity = writing.capacity};
    writing = waiting;
    waiting = spare;
    last_progress = td_now();
    is_writing = true;
    td_eventcount_notify_one(&wakeup);
}

bool td_file_has_room(void)
{
    return has_failed || waiting.size < MOST_WAITING;
}

bool td_file_has_failed(void)
{
    return has_failed;
}

void td_file_give_up_if_stalled(void)
{
    if (is_writing && td_now() - last_progress > STALL_SECONDS * TD_SECOND) {
        fail("a write does not return");
    }
}

static void drain(void)
{
    for (;;) {
        unsigned epoch = td_eventcount_read(&td_trace_wakeup);
        td_file_flush();
        td_file_give_up_if_stalled();
        if (has_failed || (!is_writing && waiting.size == 0)) {
            return;
        }
        td_eventcount_wait(&td_trace_wakeup, epoch, TD_SECOND);
    }
}

void td_file_close(void)
{
    if (is_claimed) {
        drain();
        is_closing = true;
        td_eventcount_notify_one(&wakeup);
        struct timespec limit = td_timespec(td_now() + TD_SECOND);
        if (pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, has_failed ? &limit : NULL) != 0) {
            return; /* it is stuck, and ends with the process */
        }
    }
    /* A network file system may report a full disk only now. */
    if (descriptor >= 0 && close(descriptor) != 0) {
        fail(strerror(errno));
    }
    descriptor = -1;
}

void td_file_disown(void)
{
    if (descriptor >= 0) {
        close(descriptor);
    }
    descriptor = -1;
}
