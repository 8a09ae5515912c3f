/* Preloaded, it hides the descriptors of other processes, as separate containers do. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int stat(const char *path, struct stat *status)
{
    int process = 0, descriptor = 0;
    if (sscanf(path, "/proc/%d/fd/%d", &process, &descriptor) == 2 && process != getpid()) {
        errno = ENOENT;
        return -1;
    }
    return fstatat(AT_FDCWD, path, status, 0);
}
