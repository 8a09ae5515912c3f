#include "files.h"

#include "base/messages.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A standard stream may have been left non-blocking by another process. */
static bool may_retry(int file, short event)
{
    return errno == EINTR ||
           (errno == EAGAIN &&
            (poll(&(struct pollfd){file, event, 0}, 1, -1) > 0 || errno == EINTR));
}

bool td_read_all(int file, size_t most, td_bytes_t *bytes)
{
    char block[1 << 16];
    td_bytes_extend(bytes, 0);
    for (ssize_t size; (size = read(file, block, sizeof block)) != 0;) {
        if (size < 0 && !may_retry(file, POLLIN)) {
            return false;
        }
        td_bytes_add(bytes, block, size > 0 ? size : 0);
        if (bytes->size > most) {
            errno = EFBIG;
            return false;
        }
    }
    return true;
}

bool td_write_all(int file, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(file, (const char *)data + done, size - done);
        if (written < 0 && !may_retry(file, POLLOUT)) {
            return false;
        }
        done += written > 0 ? written : 0;
    }
    return true;
}

bool td_make_folders(const char *path)
{
    char *part = td_format("%s/", path);
    int error = 0;
    for (char *slash = part; error == 0 && (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        error = mkdir(part, 0777) != 0 ? errno : 0;
        error = error != 0 && access(part, F_OK) == 0 ? 0 : error;
    }
    free(part);
    errno = error;
    return error == 0;
}
