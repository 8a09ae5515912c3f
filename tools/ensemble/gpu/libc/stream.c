/* Buffering, opening and closing. */
#include "stream.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { CAPACITY = TD_PAYLOAD, PUSHBACK = 16 };

static stream_t standard[] = {
    {.descriptor = STDIN_FILENO, .buffering = _IOFBF, .reads = true},
    {.descriptor = STDOUT_FILENO, .buffering = _IOFBF, .writes = true},
    {.descriptor = STDERR_FILENO, .buffering = _IONBF, .writes = true},
};
FILE *td_libc_stdin = (FILE *)&standard[0], *td_libc_stdout = (FILE *)&standard[1],
     *td_libc_stderr = (FILE *)&standard[2];

static stream_t *opened;
static atomic_int opened_lock;

static bool fail(stream_t *stream, int error)
{
    errno = error;
    stream->has_failed = true;
    return false;
}

static bool has_buffer(stream_t *stream)
{
    stream->buffer = stream->buffer != NULL ? stream->buffer : malloc(PUSHBACK + CAPACITY);
    return stream->buffer != NULL || fail(stream, ENOMEM);
}

bool td_stream_flush(stream_t *stream)
{
    size_t pending = stream->pending, unread = stream->filled - stream->read;
    if (unread > 0 && lseek(stream->descriptor, -(off_t)unread, SEEK_CUR) < 0) {
        return true; /* a pipe keeps its input */
    }
    stream->pending = stream->read = stream->filled = 0;
    return pending == 0 || write(stream->descriptor, stream->buffer, pending) == (ssize_t)pending ||
           fail(stream, errno);
}

stream_t *td_stream_lock(FILE *file)
{
    stream_t *stream = (stream_t *)file;
    nest_lock(&stream->lock);
    return stream;
}

bool td_stream_unlock(stream_t *stream)
{
    bool is_due = stream->pending > 0 && stream->buffering != _IOFBF &&
                  (stream->buffering == _IONBF || memchr(stream->buffer, '\n', stream->pending));
    bool is_written = !is_due || td_stream_flush(stream);
    nest_unlock(&stream->lock);
    return is_written;
}

size_t td_stream_write(stream_t *stream, const void *bytes, size_t size)
{
    if (size == 0 || !(stream->writes || fail(stream, EBADF)) || !has_buffer(stream) ||
        (stream->filled > 0 && !td_stream_flush(stream))) {
        return 0;
    }
    size_t done = 0;
    while (done < size && (stream->pending < CAPACITY || td_stream_flush(stream))) {
        size_t part = least(size - done, CAPACITY - stream->pending);
        memcpy(stream->buffer + stream->pending, (const char *)bytes + done, part);
        stream->pending += part;
        done += part;
    }
    return done;
}

static bool start_reading(stream_t *stream)
{
    return (stream->reads || fail(stream, EBADF)) && has_buffer(stream) &&
           (stream->pending == 0 || td_stream_flush(stream));
}

static bool fill(stream_t *stream)
{
    if (stream->is_at_end || !start_reading(stream)) {
        return false;
    }
    ssize_t size = read(stream->descriptor, stream->buffer + PUSHBACK, CAPACITY);
    if (size < 0) {
        return fail(stream, errno);
    }
    stream->read = PUSHBACK;
    stream->filled = PUSHBACK + size;
    stream->is_at_end = size == 0;
    return size > 0;
}

size_t td_stream_read(stream_t *stream, void *bytes, size_t size)
{
    size_t done = 0;
    while (done < size && (stream->read < stream->filled || fill(stream))) {
        size_t part = least(size - done, stream->filled - stream->read);
        memcpy((char *)bytes + done, stream->buffer + stream->read, part);
        stream->read += part;
        done += part;
    }
    return done;
}

int td_stream_get(stream_t *stream)
{
    bool has_byte = stream->read < stream->filled || fill(stream);
    return has_byte ? (unsigned char)stream->buffer[stream->read++] : EOF;
}

int td_stream_unget(stream_t *stream, int byte)
{
    if (byte == EOF || !start_reading(stream)) {
        return EOF;
    }
    if (stream->filled == 0) {
        stream->read = stream->filled = PUSHBACK;
    }
    if (stream->read == 0) {
        return EOF;
    }
    stream->is_at_end = false;
    stream->buffer[--stream->read] = (char)byte;
    return (unsigned char)byte;
}

static bool flush_one(stream_t *stream, bool only_output)
{
    nest_lock(&stream->lock);
    bool is_done = (only_output && stream->pending == 0) || td_stream_flush(stream);
    nest_unlock(&stream->lock);
    return is_done;
}

int td_libc_fflush(FILE *file)
{
    if (file != NULL) {
        return flush_one((stream_t *)file, false) ? 0 : EOF;
    }
    bool is_done = flush_one(&standard[STDOUT_FILENO], true);
    is_done &= flush_one(&standard[STDERR_FILENO], true);
    lock(&opened_lock);
    for (stream_t *stream = opened; stream != NULL; stream = stream->next) {
        is_done &= flush_one(stream, true);
    }
    unlock(&opened_lock);
    return is_done ? 0 : EOF;
}

static void attach(stream_t *stream, int descriptor, const char *mode)
{
    bool updates = strchr(mode, '+') != NULL;
    stream->descriptor = descriptor;
    stream->reads = updates || *mode == 'r';
    stream->writes = updates || *mode != 'r';
    stream->is_at_end = stream->has_failed = false;
    stream->read = stream->filled = 0;
    if (*mode == 'a' && !updates) {
        lseek(descriptor, 0, SEEK_END);
    }
}

static int open_as(const char *path, const char *mode)
{
    if (*mode != 'r' && *mode != 'w' && *mode != 'a') {
        return (int)or_errno(-EINVAL);
    }
    int flags = strchr(mode, '+') != NULL ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY;
    flags |= *mode == 'w' ? O_CREAT | O_TRUNC : *mode == 'a' ? O_CREAT | O_APPEND : 0;
    return open(path, flags | (strchr(mode, 'x') != NULL ? O_EXCL : 0), 0666);
}

FILE *td_libc_fdopen(int descriptor, const char *mode)
{
    stream_t *stream = descriptor >= 0 ? calloc(1, sizeof *stream) : NULL;
    if (stream != NULL) {
        stream->buffering = _IOFBF;
        attach(stream, descriptor, mode);
        lock(&opened_lock);
        stream->next = opened;
        opened = stream;
        unlock(&opened_lock);
    }
    return (FILE *)stream;
}

DEFINE(FILE *, fopen, (const char *path, const char *mode), fdopen(open_as(path, mode), mode))
DEFINE(FILE *, fopen64, (const char *path, const char *mode), fopen(path, mode))
DEFINE(FILE *, tmpfile, (void), fdopen(open(P_tmpdir, O_TMPFILE | O_RDWR, 0600), "w+"))

static bool detach(stream_t *stream)
{
    bool is_done = flush_one(stream, true);
    stream->reads = stream->writes = false;
    return close(stream->descriptor) == 0 && is_done;
}

FILE *td_libc_freopen(const char *path, const char *mode, FILE *file)
{
    if (path == NULL) {
        return file;
    }
    stream_t *stream = td_stream_lock(file);
    detach(stream);
    int descriptor = open_as(path, mode);
    if (descriptor >= 0) {
        attach(stream, descriptor, mode);
    }
    td_stream_unlock(stream);
    return descriptor >= 0 ? file : NULL;
}

int td_libc_fclose(FILE *file)
{
    stream_t *stream = (stream_t *)file, **link = &opened;
    bool is_done = detach(stream);
    lock(&opened_lock);
    while (*link != NULL && *link != stream) {
        link = &(*link)->next;
    }
    if (*link != NULL) {
        *link = stream->next;
        free(stream->buffer);
        free(stream);
    }
    unlock(&opened_lock);
    return is_done ? 0 : EOF;
}
