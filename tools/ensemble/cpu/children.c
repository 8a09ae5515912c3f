#include "children.h"

#include "resources.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void note_child(pid_t child)
{
    td_self->instance->has_had_children = true;
    td_resources_add((td_resource_t){.kind = TD_CHILD, .child = child});
}

/* `files` become 0, 1 and 2. Returns an errno value, or 0. */
static int start_shell(const char *command, const int files[TD_STANDARD_FILES], pid_t *child_p)
{
    td_instance_t *instance = td_guard();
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
        note_child(*child_p);
    }
    td_unguard();
    return error;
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
                td_resources_remove(instance, resource);
            }
        }
    }
    td_unlock();
    errno = result < 0 ? ECHILD : errno;
    return result;
}

/* Waiting for any child of the process would take those of other instances. */
pid_t td_libc_wait4(pid_t wanted, int *status_p, int flags, struct rusage *usage_p)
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
    if (start_shell(command, td_self->instance->standard, &child) != 0) {
        return status;
    }
    return td_libc_waitpid(child, &status, 0) == child ? status : -1;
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

/* Another instance would wait for the end of its pipe as long as this process holds it open. */
static void close_foreign_pipes(td_instance_t *instance)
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
            close(descriptor);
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
    for (int i = 0; i < TD_STANDARD_FILES; i++) {
        dup2(instance->standard[i], i);
    }
    close_foreign_pipes(instance);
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
    td_instance_t *instance = td_lock();
    pid_t child = fork();
    if (child == 0) {
        become_child(instance);
    }
    td_guard();
    td_unlock();
    if (child > 0) {
        note_child(child);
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
