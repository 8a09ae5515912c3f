/* posix_spawn. The child must get the instance's streams and folder before the program's file
 * actions apply, so these are only recorded until then. */
#include "children.h"
#include "heap.h"
#include "resources.h"

#include <errno.h>
#include <string.h>

typedef posix_spawn_file_actions_t actions_t;

typedef struct step {
    struct step *earlier;
    enum { CLOSE, CLOSE_FROM, DUPLICATE, OPEN, ENTER_PATH, ENTER_DESCRIPTOR } kind;
    int number, other; /* the second descriptor, or the flags */
    mode_t mode;
    char path[];
} step_t;

/* posix_spawn_file_actions_init() has made it NULL. */
static step_t *last_of(const actions_t *actions)
{
    return actions != NULL ? (step_t *)actions->__actions : NULL;
}

static int record(actions_t *actions, const step_t *wish, const char *path)
{
    if (wish->number < 0) {
        return EBADF;
    }
    step_t *step = td_libc_malloc(sizeof *step + strlen(path) + 1);
    if (step == NULL) {
        return ENOMEM;
    }
    *step = *wish;
    step->earlier = last_of(actions);
    memcpy(step->path, path, strlen(path) + 1);
    actions->__actions = (void *)step;
    return 0;
}

#define UNPACK(...) __VA_ARGS__
#define RECORDS(name, parameters, fields, path)                                                    \
    int td_libc_posix_spawn_file_actions_##name(actions_t *actions, UNPACK parameters)             \
    {                                                                                              \
        return record(actions, &(step_t){UNPACK fields}, path);                                    \
    }

/* clang-format off */
RECORDS(addclose, (int number), (.kind = CLOSE, .number = number), "")
RECORDS(addclosefrom_np, (int number), (.kind = CLOSE_FROM, .number = number), "")
RECORDS(adddup2, (int number, int to), (.kind = DUPLICATE, .number = number, .other = to), "")
RECORDS(addopen, (int number, const char *path, int flags, mode_t mode),
        (.kind = OPEN, .number = number, .other = flags, .mode = mode), path)
RECORDS(addchdir_np, (const char *path), (.kind = ENTER_PATH), path)
RECORDS(addfchdir_np, (int number), (.kind = ENTER_DESCRIPTOR, .number = number), "")
/* clang-format on */

int td_libc_posix_spawn_file_actions_destroy(actions_t *actions)
{
    for (step_t *step; (step = last_of(actions)) != NULL; td_libc_free(step)) {
        actions->__actions = (void *)step->earlier;
    }
    return 0;
}

static int replay(const step_t *step, actions_t *real)
{
    int error = step != NULL ? replay(step->earlier, real) : 0;
    if (step == NULL || error != 0) {
        return error;
    }
    switch (step->kind) {
    case CLOSE:
        return posix_spawn_file_actions_addclose(real, step->number);
    case CLOSE_FROM:
        return posix_spawn_file_actions_addclosefrom_np(real, step->number);
    case DUPLICATE:
        return posix_spawn_file_actions_adddup2(real, step->number, step->other);
    case OPEN:
        return posix_spawn_file_actions_addopen(real, step->number, step->path, step->other,
                                                step->mode);
    case ENTER_PATH:
        return posix_spawn_file_actions_addchdir_np(real, step->path);
    default:
        return posix_spawn_file_actions_addfchdir_np(real, step->number);
    }
}

/* The child must not inherit the thread's mask, which is the runtime's. */
static posix_spawnattr_t with_signal_mask(const posix_spawnattr_t *wish)
{
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    attributes = wish != NULL ? *wish : attributes;
    short flags = 0;
    posix_spawnattr_getflags(&attributes, &flags);
    posix_spawnattr_setflags(&attributes, (short)(flags | POSIX_SPAWN_SETSIGMASK));
    return attributes;
}

static int spawn(__typeof__(posix_spawn) *start, pid_t *child_p, const char *path,
                 const step_t *steps, posix_spawnattr_t attributes, char *const argv[],
                 char *const environment[])
{
    td_instance_t *instance = td_guard();
    td_children_prepare();
    actions_t real;
    posix_spawn_file_actions_init(&real);
    for (int i = 0; i < TD_STANDARD_FILES; i++) {
        posix_spawn_file_actions_adddup2(&real, instance->standard[i], i);
    }
    td_children_close_foreign_pipes(td_lock(), &real);
    td_unlock();
    if (instance->folder != NULL) {
        posix_spawn_file_actions_addchdir_np(&real, instance->folder);
    }
    pid_t child = 0;
    int error = replay(steps, &real);
    error = error != 0 ? error : start(&child, path, &real, &attributes, argv, environment);
    posix_spawn_file_actions_destroy(&real);
    if (error == 0) {
        td_children_add(child);
    }
    td_unguard();
    if (error == 0 && child_p != NULL) {
        *child_p = child;
    }
    return error;
}

int td_libc_posix_spawn(pid_t *child_p, const char *path, const actions_t *actions,
                        const posix_spawnattr_t *wish, char *const argv[],
                        char *const environment[])
{
    return spawn(posix_spawn, child_p, path, last_of(actions), with_signal_mask(wish), argv,
                 environment);
}

int td_libc_posix_spawnp(pid_t *child_p, const char *name, const actions_t *actions,
                         const posix_spawnattr_t *wish, char *const argv[],
                         char *const environment[])
{
    return spawn(posix_spawnp, child_p, name, last_of(actions), with_signal_mask(wish), argv,
                 environment);
}
