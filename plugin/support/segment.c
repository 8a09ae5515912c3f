#include "support/segment.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static void *map(int descriptor, size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    return memory != MAP_FAILED ? memory : NULL;
}

void *td_segment_create(const char *name, size_t size, td_segment_t *segment_p)
{
    struct stat status = {0};
    struct rlimit limit = {0};
    getrlimit(RLIMIT_FSIZE, &limit); /* growing a file beyond it would raise a signal */
    int descriptor = limit.rlim_cur >= size ? memfd_create(name, MFD_CLOEXEC) : -1;
    bool is_ready = descriptor >= 0 && ftruncate(descriptor, (off_t)size) == 0 &&
                    fstat(descriptor, &status) == 0;
    void *memory = is_ready ? map(descriptor, size) : NULL;
    *segment_p = (td_segment_t){getpid(), descriptor, status.st_dev, status.st_ino};
    if (memory == NULL) {
        td_segment_close(segment_p);
        *segment_p = TD_NO_SEGMENT;
    }
    return memory;
}

/* Ranks in separate containers number their processes differently, so the file is checked first. */
void *td_segment_map(const td_segment_t *segment, size_t size)
{
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", segment->process, segment->descriptor);
    bool is_it = stat(path, &status) == 0 && status.st_dev == segment->device &&
                 status.st_ino == segment->inode;
    int descriptor = is_it ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (descriptor < 0) {
        return NULL;
    }
    void *memory = map(descriptor, size);
    close(descriptor);
    return memory;
}

void td_segment_close(const td_segment_t *segment)
{
    if (segment->descriptor >= 0) {
        close(segment->descriptor);
    }
}
