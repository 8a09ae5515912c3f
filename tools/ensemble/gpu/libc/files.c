/* System calls on files, which the host makes. Standard input is empty. */
#include "batch.h"
#include "support.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_standard(int descriptor)
{
    return descriptor >= STDIN_FILENO && descriptor <= STDERR_FILENO;
}

/* Each part is a message of its own, until one is short. */
static ssize_t transfer(long what, int descriptor, const char *bytes, size_t size, off_t offset)
{
    bool reads = what == SYS_read || what == SYS_pread64;
    size_t done = 0;
    while (done < size) {
        size_t wanted = least(size - done, TD_PAYLOAD);
        long part =
            ASK_HOST(what, DESCRIPTOR(descriptor),
                     {(uintptr_t)bytes + done, wanted, reads ? TD_COUNTED_OUTPUT : TD_INPUT},
                     VALUE(wanted), VALUE(offset + done));
        if (part < 0 && done == 0) {
            return -1;
        }
        done += part > 0 ? part : 0;
        if (part < (long)wanted) {
            break;
        }
    }
    return (ssize_t)done;
}

ssize_t td_libc_write(int descriptor, const void *bytes, size_t size)
{
    if (descriptor != STDOUT_FILENO && descriptor != STDERR_FILENO) {
        return transfer(SYS_write, descriptor, bytes, size, 0);
    }
    td_output(descriptor == STDOUT_FILENO ? TD_STDOUT : TD_STDERR, bytes, size);
    return (ssize_t)size;
}

/* The host would open the job's streams. */
static int standard_file_at(const char *path)
{
    static const char *const names[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++) {
        if (strcmp(path, names[file]) == 0) {
            return file;
        }
    }
    return -1;
}

static int open_with(const char *path, int flags, va_list list)
{
    if (standard_file_at(path) >= 0) {
        return standard_file_at(path);
    }
    bool creates = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
    mode_t mode = creates ? va_arg(list, mode_t) : 0;
    return (int)ASK_HOST(TD_HOST_OPEN, TEXT(path), VALUE(flags), VALUE(mode));
}

char *td_libc_getcwd(char *path, size_t size)
{
    char whole[TD_PAYLOAD];
    long needed = ASK_HOST(SYS_getcwd, COUNTED(whole, sizeof whole), VALUE(sizeof whole));
    if (needed < 0 || path == NULL) {
        return needed < 0 ? NULL : strdup(whole);
    }
    return or_errno((size_t)needed <= size ? 0 : -ERANGE) == 0 ? memcpy(path, whole, needed) : NULL;
}

VARIADIC(open, (const char *path, int flags, ...), flags, open_with(path, flags, list))
VARIADIC(open64, (const char *path, int flags, ...), flags, open_with(path, flags, list))
DEFINE(int, creat, (const char *path, mode_t mode), open(path, O_CREAT | O_WRONLY | O_TRUNC, mode))
DEFINE(int, close, (int file), is_standard(file) ? 0 : ASK_HOST(TD_HOST_CLOSE, DESCRIPTOR(file)))
DEFINE(ssize_t, read, (int file, void *bytes, size_t size),
       file == STDIN_FILENO ? 0 : transfer(SYS_read, file, bytes, size, 0))
DEFINE(ssize_t, pread, (int file, void *bytes, size_t size, off_t offset),
       transfer(SYS_pread64, file, bytes, size, offset))
DEFINE(ssize_t, pwrite, (int file, const void *bytes, size_t size, off_t offset),
       transfer(SYS_pwrite64, file, bytes, size, offset))
DEFINE(off_t, lseek, (int file, off_t offset, int whence),
       is_standard(file) ? or_errno(-ESPIPE)
                         : ASK_HOST(SYS_lseek, DESCRIPTOR(file), VALUE(offset), VALUE(whence)))
DEFINE(int, isatty, (int file), ((void)file, errno = ENOTTY, 0))
DEFINE(int, fsync, (int file), ASK_HOST(SYS_fsync, DESCRIPTOR(file)))
DEFINE(int, ftruncate, (int file, off_t n), ASK_HOST(SYS_ftruncate, DESCRIPTOR(file), VALUE(n)))
DEFINE(int, fstat, (int file, struct stat *status),
       ASK_HOST(SYS_fstat, DESCRIPTOR(file), OUTPUT(status, sizeof *status)))
DEFINE(int, stat, (const char *path, struct stat *status),
       ASK_HOST(SYS_stat, TEXT(path), OUTPUT(status, sizeof *status)))
DEFINE(int, access, (const char *path, int mode), ASK_HOST(SYS_access, TEXT(path), VALUE(mode)))
DEFINE(int, mkdir, (const char *path, mode_t mode), ASK_HOST(SYS_mkdir, TEXT(path), VALUE(mode)))
DEFINE(int, rmdir, (const char *path), ASK_HOST(SYS_rmdir, TEXT(path)))
DEFINE(int, unlink, (const char *path), ASK_HOST(SYS_unlink, TEXT(path)))
DEFINE(int, rename, (const char *from, const char *to), ASK_HOST(SYS_rename, TEXT(from), TEXT(to)))
DEFINE(int, remove, (const char *path), unlink(path) == 0 ? 0 : errno == EISDIR ? rmdir(path) : -1)
