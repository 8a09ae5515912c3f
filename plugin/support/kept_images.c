#include "support/kept_images.h"

#include "support/hash.h"
#include "support/log.h"
#include "support/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* perf sets it for the command that it runs. */
#define PERF_CACHE_VARIABLE "PERF_BUILDID_DIR"

/* A program may open and close a library without end. */
enum { MOST_COPIES = 64 };

typedef struct copy {
    struct copy *next;
    uint64_t hash;
} copy_t;

bool td_images_are_kept(void)
{
    const char *cache = getenv(PERF_CACHE_VARIABLE);
    return td_config.keeps_images || (cache != NULL && *cache != '\0');
}

static unsigned count_earlier_copies(uint64_t hash)
{
    static copy_t *_Atomic copies;
    copy_t *own = td_allocate(sizeof *own);
    *own = (copy_t){copies, hash};
    while (!atomic_compare_exchange_weak(&copies, &own->next, own)) {
    }
    unsigned count = 0;
    for (const copy_t *copy = own->next; copy != NULL; copy = copy->next) {
        count += copy->hash == hash;
    }
    return count;
}

/* These return NULL, or the problem. */
static const char *make_folder(char folder[static PATH_MAX])
{
    char named[PATH_MAX];
    const char *cache = getenv(PERF_CACHE_VARIABLE);
    if (td_config.keeps_images || cache == NULL) {
        snprintf(named, sizeof named, "%s", td_config.image_folder);
    } else {
        mkdir(cache, 0755); /* perf may not have needed it yet */
        snprintf(named, sizeof named, "%s/targetdart", cache);
    }
    if ((mkdir(named, 0755) != 0 && errno != EEXIST) || realpath(named, folder) == NULL) {
        memcpy(folder, named, sizeof named);
        return strerror(errno);
    }
    return NULL;
}

/* Other ranks see all of the file or none, and one that they have loaded is never replaced. */
static const char *create(const char *path, const char *bytes, size_t size)
{
    char draft[PATH_MAX + sizeof ".XXXXXX"];
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0) {
        return strerror(errno);
    }
    errno = ENOSPC; /* for a short write */
    bool is_written = write(file, bytes, size) == (ssize_t)size;
    bool is_done = close(file) == 0 && is_written && (link(draft, path) == 0 || errno == EEXIST);
    const char *problem = is_done ? NULL : strerror(errno);
    unlink(draft);
    return problem;
}

/* The file must be this user's, or another could change the code after the comparison. */
static const char *check(const char *path, const char *bytes, size_t size)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    if (file < 0) {
        return strerror(errno);
    }
    const char *problem = "another file has its name";
    struct stat status;
    if (fstat(file, &status) == 0 && status.st_uid == geteuid() && status.st_size == (off_t)size) {
        void *content = mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0);
        if (content == MAP_FAILED) {
            problem = "code cannot be run from there";
        } else {
            problem = memcmp(content, bytes, size) == 0 ? NULL : problem;
            munmap(content, size);
        }
    }
    close(file);
    return problem;
}

static const char *store(const char *folder, const char *name, const char *bytes, size_t size,
                         char path[static PATH_MAX])
{
    if (snprintf(path, PATH_MAX, "%s/%s", folder, name) >= PATH_MAX) {
        return strerror(ENAMETOOLONG);
    }
    const char *problem = access(path, F_OK) != 0 ? create(path, bytes, size) : NULL;
    return problem != NULL ? problem : check(path, bytes, size);
}

bool td_image_keep(const char *bytes, size_t size, char path[static PATH_MAX])
{
    if (!td_images_are_kept()) {
        return false;
    }
    uint64_t hash = td_hash(bytes, size);
    unsigned copy = count_earlier_copies(hash);
    if (copy >= MOST_COPIES) {
        return false;
    }
    char folder[PATH_MAX], name[64];
    snprintf(name, sizeof name, "kernels-%016" PRIx64 "-%u.so", hash, copy);
    const char *problem = make_folder(folder);
    problem = problem != NULL ? problem : store(folder, name, bytes, size, path);
    static atomic_bool has_warned;
    if (problem != NULL && !atomic_exchange(&has_warned, true)) {
        td_warn("profilers cannot name the kernels, because %s/%s cannot be kept: %s; set "
                "TD_IMAGE_DIR to another folder",
                folder, name, problem);
    }
    return problem == NULL;
}
