/* Streams and folders. They are glibc's own, and only listed. */
#include "heap.h"
#include "resources.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio_ext.h>
#include <string.h>
#include <unistd.h>

/* Ends the caller's guard. */
static FILE *adopt_stream(FILE *stream)
{
    if (stream != NULL) {
        int program_errno = errno;
        td_resources_add(
            (td_resource_t){.kind = TD_STREAM, .number = fileno(stream), .address = stream});
        errno = program_errno;
    }
    td_unguard();
    return stream;
}

/* Opening the file behind stdout anew must not empty it. */
static const char *mode_for(const char *path, const char *mode)
{
    return mode[0] == 'w' && path != NULL && td_standard_named(path) > 0 ? "a" : mode;
}

FILE *td_libc_fopen(const char *path, const char *mode)
{
    const char *real = TD_PATH(path), *real_mode = mode_for(path, mode);
    td_guard();
    return adopt_stream(fopen(real, real_mode));
}
TD_ALIAS(fopen64, fopen);

FILE *td_libc_tmpfile(void)
{
    td_guard();
    return adopt_stream(tmpfile());
}
TD_ALIAS(tmpfile64, tmpfile);

FILE *td_libc_fmemopen(void *memory, size_t size, const char *mode)
{
    td_guard();
    return adopt_stream(fmemopen(memory, size, mode));
}

/* A stream or folder takes over the descriptor. */
static void forget_descriptor(int descriptor)
{
    td_instance_t *instance = td_lock();
    td_resource_t *resource = td_resources_find(instance, NULL, descriptor);
    if (resource != NULL && resource->kind == TD_DESCRIPTOR) {
        td_resources_remove(instance, resource);
    }
    td_unlock();
}

FILE *td_libc_fdopen(int number, const char *mode)
{
    td_guard();
    bool is_copy = td_real(number) != number;
    int descriptor = is_copy ? fcntl(td_real(number), F_DUPFD_CLOEXEC, 0) : number;
    FILE *stream = fdopen(descriptor, mode);
    if (stream != NULL) {
        forget_descriptor(descriptor);
    } else if (is_copy) {
        close(descriptor);
    }
    return adopt_stream(stream);
}

static int standard_number(const FILE *stream)
{
    int number = TD_STANDARD_FILES - 1;
    while (number >= 0 && td_self->instance->streams[number] != stream) {
        number--;
    }
    return number;
}

int td_libc_fileno(FILE *stream)
{
    int number = standard_number(stream);
    return number >= 0 ? number : fileno(stream);
}
TD_ALIAS(fileno_unlocked, fileno);

/* glibc's standard streams survive this, so these do too. What may block comes before the guard. */
int td_libc_fclose(FILE *stream)
{
    int number = standard_number(stream);
    int result = __fwriting(stream) ? fflush(stream) : 0;
    if (number >= 0) {
        __fpurge(stream);
        return td_libc_close(number) != 0 ? EOF : result;
    }
    if (!td_resources_drop(stream)) {
        return fclose(stream);
    }
    td_guard();
    result |= fclose(stream);
    td_unguard();
    return result;
}

/* The stream keeps its descriptor's number, unless the file cannot be opened. */
FILE *td_libc_freopen(const char *path, const char *mode, FILE *stream)
{
    const char *real = TD_PATH(path), *real_mode = mode_for(path, mode);
    int number = standard_number(stream);
    fflush(stream);
    td_instance_t *instance = td_guard();
    FILE *result = freopen(real, real_mode, stream);
    int error = errno;
    if (number >= 0) {
        if (result == NULL && freopen("/dev/null", number == 0 ? "we" : "re", stream) == NULL) {
            td_end_job(instance, 1, "there is no descriptor for its output (ulimit -n)");
        }
        instance->standard[number] = fileno(stream);
        instance->is_closed[number] = false;
        if (instance->is_forked) {
            dup2(fileno(stream), number);
        }
    } else if (td_resources_drop(stream)) {
        td_guard();
        adopt_stream(stream);
    }
    errno = error;
    td_unguard();
    return result;
}
TD_ALIAS(freopen64, freopen);

static FILE *listed_stream(size_t index, bool *is_last_p)
{
    td_instance_t *instance = td_lock();
    *is_last_p = index >= instance->resources.count;
    const td_resource_t *resource = *is_last_p ? NULL : &instance->resources.items[index];
    FILE *stream = resource != NULL && resource->kind == TD_STREAM ? resource->address : NULL;
    td_unlock();
    return stream;
}

int td_libc_fflush(FILE *stream)
{
    if (stream != NULL) {
        return fflush(stream);
    }
    int result = 0;
    bool is_last = false;
    for (size_t i = 0; !is_last; i++) {
        stream = listed_stream(i, &is_last);
        result |= stream != NULL && __fwriting(stream) ? fflush(stream) : 0;
    }
    FILE **standard = td_self->instance->streams;
    result |= fflush(standard[STDERR_FILENO]);
    return result | fflush(standard[STDOUT_FILENO]);
}
TD_ALIAS(fflush_unlocked, fflush);

int td_libc_fcloseall(void)
{
    return td_libc_fflush(NULL);
}

static DIR *adopt_folder(DIR *folder)
{
    if (folder != NULL) {
        forget_descriptor(dirfd(folder));
        td_resources_add(
            (td_resource_t){.kind = TD_FOLDER, .number = dirfd(folder), .address = folder});
    }
    td_unguard();
    return folder;
}

DIR *td_libc_opendir(const char *path)
{
    const char *real = TD_PATH(path);
    (void)*(const volatile char *)real; /* a bad pointer is the program's crash */
    td_guard();
    return adopt_folder(opendir(real));
}

DIR *td_libc_fdopendir(int number)
{
    td_guard();
    return adopt_folder(fdopendir(number));
}

int td_libc_closedir(DIR *folder)
{
    if (folder == NULL) {
        errno = EINVAL;
        return -1;
    }
    td_resources_drop(folder);
    return closedir(folder);
}

static bool make_room(char **line_p, size_t *size_p, size_t size)
{
    enum { FIRST_SIZE = 120 };
    if (*line_p != NULL && *size_p >= size) {
        return true;
    }
    size_t doubled = *line_p != NULL && *size_p > 0 ? 2 * *size_p : FIRST_SIZE;
    size = size > doubled ? size : doubled;
    char *line = td_libc_realloc(*line_p, size);
    if (line != NULL) {
        *line_p = line;
        *size_p = size;
    }
    return line != NULL;
}

/* glibc's would pass the instance's memory to its own realloc, so it gets a buffer of its own. */
ssize_t td_libc_getdelim(char **line_p, size_t *size_p, int delimiter, FILE *stream)
{
    td_thread_t *self = td_self;
    if (!make_room(line_p, size_p, 1)) {
        return -1;
    }
    ssize_t length = getdelim(&self->line, &self->line_size, delimiter, stream);
    if (length < 0 || !make_room(line_p, size_p, length + 1)) {
        return -1;
    }
    memcpy(*line_p, self->line, length + 1);
    return length;
}
TD_ALIAS(__getdelim, getdelim);

ssize_t td_libc_getline(char **line_p, size_t *size_p, FILE *stream)
{
    return td_libc_getdelim(line_p, size_p, '\n', stream);
}
