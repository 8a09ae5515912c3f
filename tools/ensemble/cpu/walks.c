/* glob and ftw, which start in the instance's folder and report paths as the program names them. */
#include "resources.h"

#include <dirent.h>
#include <ftw.h>
#include <glob.h>
#include <string.h>

static void *open_folder(const char *path)
{
    return opendir(TD_PATH(path));
}

static struct dirent *read_folder(void *folder)
{
    return readdir(folder);
}

static void close_folder(void *folder)
{
    closedir(folder);
}

int td_libc_glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found)
{
    if (td_self->instance->folder == NULL || (flags & GLOB_ALTDIRFUNC) != 0) {
        return glob(pattern, flags, on_error, found);
    }
    found->gl_opendir = open_folder;
    found->gl_readdir = read_folder;
    found->gl_closedir = close_folder;
    found->gl_stat = td_libc_stat;
    found->gl_lstat = td_libc_lstat;
    int result = glob(pattern, flags | GLOB_ALTDIRFUNC, on_error, found);
    found->gl_flags &= ~GLOB_ALTDIRFUNC;
    return result;
}
TD_ALIAS(glob64, glob);

typedef int visit_t(const char *path, const struct stat *status, int kind);
typedef int visit_at_t(const char *path, const struct stat *status, int kind, struct FTW *place);

typedef struct {
    visit_t *visit;
    visit_at_t *visit_at;
    int prefix; /* the length of what TD_PATH has put in front */
} walk_t;

static TD_THREAD_LOCAL walk_t walk;

/* The program's function may walk as well, so these restore the walk. */
static int pass_on(const char *path, const struct stat *status, int kind)
{
    walk_t own = walk;
    int result = own.visit(path + own.prefix, status, kind);
    walk = own;
    return result;
}

static int pass_on_at(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    walk_t own = walk;
    int result = own.visit_at(path + own.prefix, status, kind,
                              &(struct FTW){place->base - own.prefix, place->level});
    walk = own;
    return result;
}

static int prefix_of(const char *path, const char *real)
{
    return path[0] == '/' || strlen(real) < strlen(path) ? 0 : (int)(strlen(real) - strlen(path));
}

int td_libc_ftw(const char *path, visit_t *visit, int descriptors)
{
    const char *real = TD_PATH(path);
    walk = (walk_t){.visit = visit, .prefix = prefix_of(path, real)};
    return ftw(real, pass_on, descriptors);
}
TD_ALIAS(ftw64, ftw);

int td_libc_nftw(const char *path, visit_at_t *visit, int descriptors, int flags)
{
    if ((flags & FTW_CHDIR) != 0) {
        td_instance_fail("nftw with FTW_CHDIR would change the folder of all instances");
    }
    const char *real = TD_PATH(path);
    walk = (walk_t){.visit_at = visit, .prefix = prefix_of(path, real)};
    return nftw(real, pass_on_at, descriptors, flags);
}
TD_ALIAS(nftw64, nftw);
