#include "children.h"

#include "capture.h"
#include "resources.h"
#include "signals.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

void td_children_add(pid_t child)
{
    td_resources_add((td_resource_t){.kind = TD_CHILD, .child = child});
}

static void divert(td_capture_t *capture, int descriptor)
{
    struct stat own, captured;
    if (fstat(descriptor, &own) == 0 && fstat(capture->file, &captured) == 0 &&
        own.st_dev == captured.st_dev && own.st_ino == captured.st_ino) {
        bool is_inherited = (fcntl(descriptor, F_GETFD) & FD_CLOEXEC) == 0;
        dup3(td_capture_divert(capture), descriptor, is_inherited ? 0 : O_CLOEXEC);
    }
}

/* The instance writes into the same pipes as its children, which keeps the order. */
void td_children_prepare(void)
{
    td_instance_t *instance = td_lock();
    instance->has_had_children = true;
    for (int stream = 0; stream < TD_STREAMS && instance->captures != NULL; stream++) {
        for (int i = 0; i < TD_STANDARD_FILES; i++) {
            divert(&instance->captures[stream], instance->standard[i]);
        }
        for (size_t i = 0; i < instance->resources.count; i++) {
            if (instance->resources.items[i].number > 0) {
                divert(&instance->captures[stream], instance->resources.items[i].number);
            }
        }
    }
    td_unlock();
}

/* `files` become 0, 1 and 2. Returns an errno value, or 0. */
static int start_shell(const char *command, const int files[TD_STANDARD_FILES], pid_t *child_p)
{
    td_instance_t *instance = td_guard();
    td_children_prepare();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < TD_STANDARD_FILES; i++) {
        posix_spawn_file_actions_adddup2(&actions, files[i], i);
    }
    posix_spawn_file_actions_addclosefrom_np(&actions, TD_STANDARD_FILES);
    if (instance->folder != NULL) {
        posix_spawn_file_actions_addchdir_np(&actions, instance->folder);
    }
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK); /* to the empty set */
    int error = posix_spawn(child_p, "/bin/sh", &actions, &attributes,
                            (char *[]){"sh", "-c", (char *)command, NULL},
                            instance->program->environment());
    posix_spawn_file_actions_destroy(&actions);
    if (error == 0) {
        td_children_add(*child_p);
    }
    td_unguard();
    return error;
}

static void announce(td_instance_t *instance, td_resource_t *child)
{
    if (!child->is_announced && !instance->is_forked && td_signals_has_handler(instance, SIGCHLD)) {
        instance->due_signals |= 1U << SIGCHLD;
    }
    child->is_announced = true;
}

/* A handler must not take the child from a thread that waits for it. */
void td_children_supervise(td_instance_t *instance)
{
    for (size_t i = 0; i < instance->resources.count && instance->waiters == 0; i++) {
        td_resource_t *resource = &instance->resources.items[i];
        siginfo_t end = {0};
        if (resource->kind == TD_CHILD && !resource->is_announced &&
            waitid(P_PID, resource->child, &end, WEXITED | WNOHANG | WNOWAIT) == 0 &&
            end.si_pid != 0) {
            announce(instance, resource);
        }
    }
}

/* Looks at the children that `wanted` means, without waiting. Returns as wait4 does. */
static pid_t poll_children(pid_t wanted, int *status_p, int flags, struct rusage *usage_p)
{
    td_instance_t *instance = td_lock();
    pid_t result = -1;
    for (size_t i = 0; i < instance->resources.count && result <= 0; i++) {
        td_resource_t *resource = &instance->resources.items[i];
        if (resource->kind == TD_CHILD && (wanted <= 0 || resource->child == wanted)) {
            result = wait4(resource->child, status_p, flags | WNOHANG, usage_p);
            if (result > 0 && (WIFEXITED(*status_p) || WIFSIGNALED(*status_p))) {
                announce(instance, resource);
                td_resources_remove(instance, resource);
            }
        }
    }
    td_unlock();
    errno = result < 0 ? ECHILD : errno;
    return result;
}

/* Waiting for any child of the process would take those of other instances. */
static pid_t wait_for_child(pid_t wanted, int *status_p, int flags, struct rusage *usage_p)
{
    int status = 0;
    status_p = status_p != NULL ? status_p : &status;
    for (td_time_t start = td_now();;) {
        pid_t child = poll_children(wanted, status_p, flags, usage_p);
        if (child < 0 && wanted > 0) {
            return wait4(wanted, status_p, flags, usage_p);
        }
        if (child != 0 || (flags & WNOHANG) != 0) {
            return child;
        }
        if (wanted > 0) {
            waitid(P_PID, wanted, &(siginfo_t){0}, WEXITED | WNOWAIT | flags);
        } else {
            td_sleep(td_backoff(td_now() - start, 4 * TD_MILLISECOND));
        }
    }
}

pid_t td_libc_wait4(pid_t wanted, int *status_p, int flags, struct rusage *usage_p)
{
    td_self->instance->waiters++;
    pid_t child = wait_for_child(wanted, status_p, flags, usage_p);
    td_self->instance->waiters--;
    return child;
}

pid_t td_libc_wait3(int *status_p, int flags, struct rusage *usage_p)
{
    return td_libc_wait4(-1, status_p, flags, usage_p);
}

pid_t td_libc_waitpid(pid_t wanted, int *status_p, int flags)
{
    return td_libc_wait4(wanted, status_p, flags, NULL);
}

pid_t td_libc_wait(int *status_p)
{
    return td_libc_wait4(-1, status_p, 0, NULL);
}

int td_libc_system(const char *command)
{
    if (command == NULL) {
        return 1;
    }
    pid_t child = 0;
    int status = W_EXITCODE(127, 0);
    td_self->instance->waiters++;
    if (start_shell(command, td_self->instance->standard, &child) == 0 &&
        td_libc_waitpid(child, &status, 0) != child) {
        status = -1;
    }
    td_self->instance->waiters--;
    return status;
}

FILE *td_libc_popen(const char *command, const char *mode)
{
    if (mode[0] != 'r' && mode[0] != 'w') {
        errno = EINVAL;
        return NULL;
    }
    int ends[2], theirs = mode[0] == 'r' ? STDOUT_FILENO : STDIN_FILENO;
    int files[TD_STANDARD_FILES] = {td_real(0), td_real(1), td_real(2)};
    FILE *stream = NULL;
    td_guard();
    if (pipe2(ends, O_CLOEXEC) == 0) {
        pid_t child = 0;
        files[theirs] = ends[theirs];
        int error = start_shell(command, files, &child);
        close(ends[theirs]);
        stream = error == 0 ? fdopen(ends[!theirs], theirs == STDOUT_FILENO ? "r" : "w") : NULL;
        if (stream != NULL) {
            td_resources_add((td_resource_t){TD_STREAM, ends[!theirs], child, .address = stream});
        } else {
            close(ends[!theirs]);
            errno = error != 0 ? error : errno;
        }
    }
    td_unguard();
    return stream;
}

int td_libc_pclose(FILE *stream)
{
    const td_resource_t *resource = td_resources_find(td_lock(), stream, -1);
    pid_t child = resource != NULL ? resource->child : 0;
    td_unlock();
    int status = td_libc_fclose(stream);
    return child == 0 || td_libc_waitpid(child, &status, 0) == child ? status : -1;
}

void td_children_close_foreign_pipes(td_instance_t *instance, posix_spawn_file_actions_t *actions)
{
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; folder != NULL && (entry = readdir(folder)) != NULL;) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        bool is_own = descriptor < TD_STANDARD_FILES || descriptor == td_real(0) ||
                      descriptor == td_real(1) || descriptor == td_real(2) ||
                      td_resources_find(instance, NULL, descriptor) != NULL;
        struct stat file;
        if (!is_own && fstat(descriptor, &file) == 0 &&
            (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode))) {
            actions != NULL ? posix_spawn_file_actions_addclose(actions, descriptor)
                            : close(descriptor);
        }
    }
    if (folder != NULL) {
        closedir(folder);
    }
}

/* From here on, the process is the instance's alone. */
static void become_child(td_instance_t *instance)
{
    instance->is_forked = true;
    instance->is_ending = false;
    instance->due_signals = 0;
    instance->captures = NULL;
    for (int i = 0; i < TD_STANDARD_FILES; i++) {
        dup2(instance->standard[i], i);
    }
    td_children_close_foreign_pipes(instance, NULL);
    td_instance_export_environment();
    if (instance->folder != NULL) {
        (void)!chdir(instance->folder);
    }
    const struct sigaction usual = {.sa_handler = SIG_DFL};
    for (int number = 1; number < NSIG; number++) {
        sigaction(number, instance->actions != NULL ? &instance->actions[number] : &usual, NULL);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

pid_t td_libc_fork(void)
{
    td_children_prepare();
    td_instance_t *instance = td_lock();
    pid_t child = fork();
    if (child == 0) {
        become_child(instance);
    }
    td_guard();
    td_unlock();
    if (child > 0) {
        td_children_add(child);
    }
    td_unguard();
    return child;
}
TD_ALIAS(vfork, fork);

void td_end_child(int status, int number, bool flushes_streams)
{
    if (flushes_streams) {
        td_libc_fflush(NULL);
    }
    if (number != 0) {
        signal(number, SIG_DFL);
        raise(number);
    }
    _exit(status);
}
