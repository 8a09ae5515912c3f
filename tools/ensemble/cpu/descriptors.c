/* Descriptors. The program sees the process's numbers, except for 0, 1 and 2. It can close and
 * replace only its own, since a number that it has closed may already be another instance's. */
#include "resources.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <termios.h>
#include <unistd.h>

static bool is_standard(int number)
{
    return number >= 0 && number < TD_STANDARD_FILES;
}

static int fail_with(int error)
{
    errno = error;
    return -1;
}

/* A child process keeps its real 0, 1 and 2 alike, for what it executes. */
static int replace_standard(td_instance_t *instance, int number, int descriptor)
{
    if (descriptor != instance->standard[number] &&
        dup3(descriptor, instance->standard[number], O_CLOEXEC) < 0) {
        return -1;
    }
    instance->is_closed[number] = false;
    return instance->is_forked ? dup2(descriptor, number) : number;
}

int td_adopt(int descriptor)
{
    td_instance_t *instance = td_self->instance;
    int number = 0;
    while (number < TD_STANDARD_FILES && !instance->is_closed[number]) {
        number++;
    }
    if (descriptor >= 0 && is_standard(number)) {
        replace_standard(instance, number, descriptor);
        close(descriptor);
        descriptor = number;
    } else if (descriptor >= 0) {
        td_resources_add((td_resource_t){.kind = TD_DESCRIPTOR, .number = descriptor});
    }
    td_unguard();
    return descriptor;
}

/* Closes the file, but keeps the number from being given out. Reads and writes get EBADF. */
static int block_number(int descriptor)
{
    int nothing = open("/", O_PATH | O_CLOEXEC);
    int result = dup3(nothing, descriptor, O_CLOEXEC);
    close(nothing);
    return result < 0 ? -1 : 0;
}

static int close_locked(td_instance_t *instance, int number)
{
    if (is_standard(number) && !instance->is_closed[number]) {
        instance->is_closed[number] = true;
        return instance->is_forked && block_number(number) != 0 ? -1
                                                                : block_number(td_real(number));
    }
    td_resource_t *resource = td_resources_find(instance, NULL, number);
    if (resource == NULL) {
        return fail_with(EBADF);
    }
    if (resource->kind != TD_DESCRIPTOR) {
        return block_number(number);
    }
    td_resources_remove(instance, resource);
    return close(number);
}

int td_libc_close(int number)
{
    int result = close_locked(td_lock(), number);
    td_unlock();
    return result;
}

static int duplicate_locked(td_instance_t *instance, int descriptor, int number, int flags)
{
    if (is_standard(number)) {
        return replace_standard(instance, number, descriptor);
    }
    if (instance->is_forked || td_resources_find(instance, NULL, number) != NULL) {
        return descriptor == number ? number : dup3(descriptor, number, flags);
    }
    int copy = fcntl(descriptor, flags != 0 ? F_DUPFD_CLOEXEC : F_DUPFD, number);
    if (copy == number) {
        TD_ARRAY_PUSH(&instance->resources, (td_resource_t){.kind = TD_DESCRIPTOR, .number = copy});
    } else if (copy >= 0) {
        close(copy);
        return fail_with(EBUSY);
    }
    return copy;
}

int td_libc_dup3(int from, int number, int flags)
{
    int result = duplicate_locked(td_lock(), td_real(from), number, flags);
    td_unlock();
    return result;
}

int td_libc_dup2(int from, int number)
{
    return td_libc_dup3(from, number, 0);
}

#define OPENS(name, parameters, arguments)                                                         \
    int td_libc_##name parameters                                                                  \
    {                                                                                              \
        td_guard();                                                                                \
        return td_adopt(name arguments);                                                           \
    }

/* clang-format off */
OPENS(dup, (int number), (td_real(number)))
OPENS(socket, (int domain, int type, int protocol), (domain, type, protocol))
OPENS(accept, (int number, struct sockaddr *peer, socklen_t *size), (number, peer, size))
OPENS(accept4, (int number, struct sockaddr *peer, socklen_t *size, int flags),
      (number, peer, size, flags))
OPENS(memfd_create, (const char *name, unsigned flags), (name, flags))
OPENS(shm_open, (const char *name, int flags, mode_t mode), (name, flags, mode))
OPENS(eventfd, (unsigned count, int flags), (count, flags))
OPENS(epoll_create, (int size), (size))
OPENS(epoll_create1, (int flags), (flags))
/* clang-format on */

/* The mode is optional, and Linux reads it only if the flags ask for it. */
int td_libc_openat(int folder, const char *path, int flags, mode_t mode)
{
    const char *real = folder == AT_FDCWD ? TD_PATH(path) : path;
    /* Opening the file behind stdout anew must not empty it or write over it. */
    if (path != NULL && td_standard_named(path) > 0) {
        flags = (flags & ~O_TRUNC) | O_APPEND;
    }
    td_guard();
    return td_adopt(openat(folder, real, flags, mode));
}
TD_ALIAS(openat64, openat);

int td_libc_open(const char *path, int flags, mode_t mode)
{
    return td_libc_openat(AT_FDCWD, path, flags, mode);
}
TD_ALIAS(open64, open);
TD_ALIAS(__open_2, open);
TD_ALIAS(__open64_2, open);

int td_libc_creat(const char *path, mode_t mode)
{
    return td_libc_open(path, O_CREAT | O_WRONLY | O_TRUNC, mode);
}
TD_ALIAS(creat64, creat);

int td_libc_mkostemps(char *pattern, int suffix, int flags)
{
    char *real = (char *)TD_PATH(pattern);
    size_t length = strlen(pattern);
    td_guard();
    int number = td_adopt(mkostemps(real, suffix, flags));
    memmove(pattern, real + strlen(real) - length, length);
    return number;
}

int td_libc_mkostemp(char *pattern, int flags)
{
    return td_libc_mkostemps(pattern, 0, flags);
}

int td_libc_mkstemps(char *pattern, int suffix)
{
    return td_libc_mkostemps(pattern, suffix, 0);
}

int td_libc_mkstemp(char *pattern)
{
    return td_libc_mkostemps(pattern, 0, 0);
}
TD_ALIAS(mkstemp64, mkstemp);

static int adopt_pair(int result, int ends[2])
{
    for (int i = 0; result == 0 && i < 2; i++) {
        td_guard();
        ends[i] = td_adopt(ends[i]);
    }
    td_unguard();
    return result;
}

int td_libc_pipe2(int ends[2], int flags)
{
    td_guard();
    return adopt_pair(pipe2(ends, flags), ends);
}

int td_libc_pipe(int ends[2])
{
    return td_libc_pipe2(ends, 0);
}

int td_libc_socketpair(int domain, int type, int protocol, int ends[2])
{
    td_guard();
    return adopt_pair(socketpair(domain, type, protocol, ends), ends);
}

int td_libc_fcntl(int number, int command, void *argument)
{
    if (command != F_DUPFD && command != F_DUPFD_CLOEXEC) {
        return fcntl(td_real(number), command, argument);
    }
    td_guard();
    return td_adopt(fcntl(td_real(number), command, argument));
}
TD_ALIAS(fcntl64, fcntl);

int td_libc_poll(struct pollfd *files, nfds_t count, int timeout)
{
    struct pollfd real[count + 1];
    for (nfds_t i = 0; i < count; i++) {
        real[i] = (struct pollfd){.fd = td_real(files[i].fd), .events = files[i].events};
    }
    int result = poll(real, count, timeout);
    for (nfds_t i = 0; i < count; i++) {
        files[i].revents = real[i].revents;
    }
    return result;
}

#define UNPACK(...) __VA_ARGS__
#define USES(type, name, parameters, arguments)                                                    \
    type td_libc_##name(int number, UNPACK parameters)                                             \
    {                                                                                              \
        return name(td_real(number), UNPACK arguments);                                            \
    }

/* clang-format off */
USES(ssize_t, read, (void *bytes, size_t size), (bytes, size))
USES(ssize_t, write, (const void *bytes, size_t size), (bytes, size))
USES(ssize_t, pread, (void *bytes, size_t size, off_t offset), (bytes, size, offset))
USES(ssize_t, readv, (const struct iovec *parts, int count), (parts, count))
USES(ssize_t, writev, (const struct iovec *parts, int count), (parts, count))
USES(ssize_t, sendfile, (int from, off_t *offset, size_t size), (td_real(from), offset, size))
USES(off_t, lseek, (off_t offset, int origin), (offset, origin))
USES(int, fstat, (struct stat *status_p), (status_p))
USES(int, ioctl, (unsigned long request, void *argument), (request, argument))
USES(int, tcgetattr, (struct termios *settings_p), (settings_p))
USES(int, vdprintf, (const char *format, va_list arguments), (format, arguments))
/* clang-format on */
TD_ALIAS(__read_chk, read);
TD_ALIAS(pread64, pread);
TD_ALIAS(lseek64, lseek);
TD_ALIAS(fstat64, fstat);

int td_libc_isatty(int number)
{
    return isatty(td_real(number));
}

int td_libc_fsync(int number)
{
    return fsync(td_real(number));
}
