/* Paths. After chdir, the instance's folder is put before those that are relative. */
#include "heap.h"
#include "resources.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/time.h>
#include <unistd.h>
#include <utime.h>

int td_standard_named(const char *path)
{
    static const char *const names[][TD_STANDARD_FILES] = {
        {"/dev/stdin", "/dev/stdout", "/dev/stderr"},
        {"/dev/fd/0", "/dev/fd/1", "/dev/fd/2"},
        {"/proc/self/fd/0", "/proc/self/fd/1", "/proc/self/fd/2"},
    };
    for (size_t i = 0; path[0] == '/' && i < sizeof names / sizeof **names; i++) {
        if (strcmp(path, names[i / TD_STANDARD_FILES][i % TD_STANDARD_FILES]) == 0) {
            return (int)(i % TD_STANDARD_FILES);
        }
    }
    return -1;
}

/* A path that is cut short is still too long for Linux, which says so. */
const char *td_resolve(const char *path, char room[TD_LONGEST_PATH])
{
    const char *folder = td_self->instance->folder;
    int number = path != NULL ? td_standard_named(path) : -1;
    if (number >= 0) {
        snprintf(room, TD_LONGEST_PATH, "/proc/self/fd/%d", td_real(number));
    } else if (folder != NULL && path != NULL && path[0] != '/' && path[0] != '\0') {
        snprintf(room, TD_LONGEST_PATH, "%s/%s", folder, path);
    } else {
        return path;
    }
    return room;
}

static char *copy_of(const char *text)
{
    char *copy = td_libc_malloc(strlen(text) + 1);
    return copy != NULL ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

char *td_libc_realpath(const char *path, char *result)
{
    char room[TD_LONGEST_PATH];
    char *found = realpath(TD_PATH(path), result != NULL ? result : room);
    return found == room ? copy_of(room) : found == NULL ? NULL : result;
}
TD_ALIAS(__realpath_chk, realpath);

int td_libc_chdir(const char *path)
{
    td_instance_t *instance = td_self->instance;
    char inside[TD_LONGEST_PATH];
    snprintf(inside, sizeof inside, "%s%s", TD_PATH(path), path[0] != '\0' ? "/." : "");
    char *folder =
        access(inside, X_OK) == 0 ? td_libc_realpath(inside[0] == '/' ? inside : path, NULL) : NULL;
    if (folder == NULL) {
        return -1;
    }
    if (!instance->has_had_threads) {
        td_libc_free(instance->folder);
    }
    instance->folder = folder;
    return instance->is_forked ? chdir(folder) : 0;
}

int td_libc_fchdir(int number)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", number);
    return td_libc_chdir(path);
}

char *td_libc_getcwd(char *result, size_t size)
{
    char room[TD_LONGEST_PATH];
    const char *folder = td_self->instance->folder;
    if (folder == NULL && (folder = getcwd(room, sizeof room)) == NULL) {
        return NULL;
    }
    if (result == NULL && size == 0) {
        return copy_of(folder);
    }
    if (strlen(folder) >= size) {
        errno = size == 0 ? EINVAL : ERANGE;
        return NULL;
    }
    result = result != NULL ? result : td_libc_malloc(size);
    return result != NULL ? memcpy(result, folder, strlen(folder) + 1) : NULL;
}
TD_ALIAS(__getcwd_chk, getcwd);

char *td_libc_get_current_dir_name(void)
{
    return td_libc_getcwd(NULL, 0);
}

char *td_libc_mkdtemp(char *pattern)
{
    char *real = (char *)TD_PATH(pattern);
    size_t length = strlen(pattern);
    return mkdtemp(real) != NULL ? memmove(pattern, real + strlen(real) - length, length) : NULL;
}

__attribute__((noinline)) static void *open_library_at(const char *path, int flags)
{
    return dlopen(TD_PATH(path), flags);
}

/* dlopen searches the run path of its caller, which a tail call leaves the program. */
void *td_libc_dlopen(const char *path, int flags)
{
    if (path != NULL && path[0] != '$' && strchr(path, '/') != NULL) {
        return open_library_at(path, flags);
    }
    return dlopen(path, flags);
}

#define FORWARDS(type, name, parameters, arguments)                                                \
    type td_libc_##name parameters                                                                 \
    {                                                                                              \
        return name arguments;                                                                     \
    }
#define AT(folder, path) folder, (folder == AT_FDCWD ? TD_PATH(path) : path)

typedef int filter_t(const struct dirent *);
typedef int order_t(const struct dirent **, const struct dirent **);

/* clang-format off */
FORWARDS(int, access, (const char *path, int mode), (TD_PATH(path), mode))
FORWARDS(int, stat, (const char *path, struct stat *status_p), (TD_PATH(path), status_p))
FORWARDS(int, lstat, (const char *path, struct stat *status_p), (TD_PATH(path), status_p))
FORWARDS(int, mkdir, (const char *path, mode_t mode), (TD_PATH(path), mode))
FORWARDS(int, mkfifo, (const char *path, mode_t mode), (TD_PATH(path), mode))
FORWARDS(int, chmod, (const char *path, mode_t mode), (TD_PATH(path), mode))
FORWARDS(int, chown, (const char *path, uid_t user, gid_t group), (TD_PATH(path), user, group))
FORWARDS(int, truncate, (const char *path, off_t size), (TD_PATH(path), size))
FORWARDS(int, utime, (const char *path, const struct utimbuf *times), (TD_PATH(path), times))
FORWARDS(int, rmdir, (const char *path), (TD_PATH(path)))
FORWARDS(int, unlink, (const char *path), (TD_PATH(path)))
FORWARDS(int, remove, (const char *path), (TD_PATH(path)))
FORWARDS(int, rename, (const char *from, const char *to), (TD_PATH(from), TD_PATH(to)))
FORWARDS(int, link, (const char *from, const char *to), (TD_PATH(from), TD_PATH(to)))
FORWARDS(int, symlink, (const char *content, const char *path), (content, TD_PATH(path)))
FORWARDS(ssize_t, readlink, (const char *path, char *text, size_t size),
         (TD_PATH(path), text, size))
FORWARDS(int, scandir, (const char *path, struct dirent ***list_p, filter_t *keep, order_t *order),
         (TD_PATH(path), list_p, keep, order))
FORWARDS(int, fstatat, (int folder, const char *path, struct stat *status_p, int flags),
         (AT(folder, path), status_p, flags))
FORWARDS(int, mkdirat, (int folder, const char *path, mode_t mode), (AT(folder, path), mode))
FORWARDS(int, unlinkat, (int folder, const char *path, int flags), (AT(folder, path), flags))
FORWARDS(int, utimes, (const char *path, const struct timeval times[2]), (TD_PATH(path), times))
FORWARDS(int, statvfs, (const char *path, struct statvfs *status_p), (TD_PATH(path), status_p))
FORWARDS(int, statfs, (const char *path, struct statfs *status_p), (TD_PATH(path), status_p))
FORWARDS(long, pathconf, (const char *path, int name), (TD_PATH(path), name))
FORWARDS(int, lchown, (const char *path, uid_t user, gid_t group), (TD_PATH(path), user, group))
FORWARDS(int, mknod, (const char *path, mode_t mode, dev_t device), (TD_PATH(path), mode, device))
FORWARDS(int, faccessat, (int folder, const char *path, int mode, int flags),
         (AT(folder, path), mode, flags))
FORWARDS(int, fchmodat, (int folder, const char *path, mode_t mode, int flags),
         (AT(folder, path), mode, flags))
FORWARDS(int, utimensat, (int folder, const char *path, const struct timespec times[2], int flags),
         (AT(folder, path), times, flags))
FORWARDS(int, renameat, (int folder, const char *from, int other, const char *to),
         (AT(folder, from), AT(other, to)))
FORWARDS(int, linkat, (int folder, const char *from, int other, const char *to, int flags),
         (AT(folder, from), AT(other, to), flags))
FORWARDS(int, symlinkat, (const char *content, int folder, const char *path),
         (content, AT(folder, path)))
FORWARDS(ssize_t, readlinkat, (int folder, const char *path, char *text, size_t size),
         (AT(folder, path), text, size))
FORWARDS(int, statx, (int folder, const char *path, int flags, unsigned mask, struct statx *all_p),
         (AT(folder, path), flags, mask, all_p))
/* clang-format on */
TD_ALIAS(statvfs64, statvfs);
TD_ALIAS(statfs64, statfs);
TD_ALIAS(stat64, stat);
TD_ALIAS(lstat64, lstat);
TD_ALIAS(truncate64, truncate);
TD_ALIAS(scandir64, scandir);
TD_ALIAS(fstatat64, fstatat);
