/* Starts the process of a GPU, and talks to it. */
#include "double.h"
#include "support/array.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/personality.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static bool send_all(int socket, const void *bytes, size_t size)
{
    return size == 0 || send(socket, bytes, size, MSG_NOSIGNAL) == (ssize_t)size;
}

static bool exchange(int socket, const request_t *request, const void *bytes, reply_t *reply_p)
{
    return send_all(socket, request, sizeof *request) && send_all(socket, bytes, request->size) &&
           // NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): the lock is for that
           recv(socket, reply_p, sizeof *reply_p, MSG_WAITALL) == sizeof *reply_p;
}

/* The caller frees the list. Like a GPU, libomp gives as many teams as a kernel asks for. */
static char **environment_of_gpu(void)
{
    TD_ARRAY(char *) list = {0};
    TD_ARRAY_PUSH(&list, "OMP_NUM_THREADS=1");
    TD_ARRAY_PUSH(&list, "OMP_WAIT_POLICY=passive");
    TD_ARRAY_PUSH(&list, "KMP_TEAMS_THREAD_LIMIT=256");
    TD_ARRAY_PUSH(&list, "KMP_WARNINGS=0");
    for (char **entry = environ; *entry != NULL; entry++) {
        if (fnmatch("@(OMP_|KMP_|LD_PRELOAD)*", *entry, FNM_EXTMATCH) != 0) {
            TD_ARRAY_PUSH(&list, *entry);
        }
    }
    TD_ARRAY_PUSH(&list, NULL);
    return list.items;
}

void start_process(gpu_t *gpu)
{
    enum { ABOVE_TARGETS = 10 };
    char **environment = environment_of_gpu();
    int sockets[2] = {-1, -1};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets);
    int socket = fcntl(sockets[1], F_DUPFD_CLOEXEC, ABOVE_TARGETS);
    int memory = fcntl(layout.file, F_DUPFD_CLOEXEC, ABOVE_TARGETS);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, SOCKET_DESCRIPTOR);
    posix_spawn_file_actions_adddup2(&actions, memory, MEMORY_DESCRIPTOR);
    posix_spawn_file_actions_addclosefrom_np(&actions, MEMORY_DESCRIPTOR + 1);
    personality(ADDR_COMPAT_LAYOUT); /* its libraries then lie far from the program's */
    pid_t process = 0;
    if (posix_spawn(&process, DOUBLE_GPU_PROGRAM, &actions, NULL, (char *[]){"double-gpu", NULL},
                    environment) != 0) {
        td_fatal("the double cannot start " DOUBLE_GPU_PROGRAM);
    }
    posix_spawn_file_actions_destroy(&actions);
    free((void *)environment);
    close(sockets[1]);
    close(socket);
    close(memory);
    send_all(sockets[0], &gpu->number, sizeof gpu->number);
    send_all(sockets[0], &layout, sizeof layout);
    gpu->socket = sockets[0];
    gpu->process = process;
}

int ask_process(gpu_t *gpu, const request_t *request, const void *bytes, reply_t *reply_p)
{
    while (gpu->process == 0) {
        td_sleep(100 * TD_MICROSECOND);
    }
    sigset_t all, own;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &own);
    pthread_mutex_lock(&gpu->talking);
    bool is_answered = exchange(gpu->socket, request, bytes, reply_p);
    pthread_mutex_unlock(&gpu->talking);
    pthread_sigmask(SIG_SETMASK, &own, NULL);
    int status = 0;
    if (is_answered) {
        return SUCCESS;
    }
    waitpid(gpu->process, &status, 0);
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV ? ILLEGAL_ADDRESS : LAUNCH_FAILED;
}
