#include "servers.h"

#include "base/messages.h"
#include "resident.h"
#include "server/channel.h"
#include "server/descendants.h"
#include "support/sleep.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define ORPHANS_GRACE TD_SECOND

/* Lines of other lengths need other servers. They take a small share of a low limit. */
enum { MOST_IDLE = 128, SHARE_OF_LIMITS = 32 };

static td_welcome_t welcome;
static atomic_bool has_had_orphans;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the rest */
static int to_keeper = -1;
static td_server_t *idle[MOST_IDLE]; /* the last to return is last */
static size_t idle_count, most_idle;

void td_servers_open(void)
{
    const char *number = td_first_variable(TD_KEEPER_VARIABLE);
    to_keeper = number != NULL ? (int)strtol(number, NULL, 10) : -1;
    if (!td_channel_receive(to_keeper, &welcome, sizeof welcome, NULL, 0)) {
        td_fail_usage("the ensemble's keeper does not answer: %s", strerror(errno));
    }
    fcntl(to_keeper, F_SETFD, FD_CLOEXEC);
    /* Each server takes three descriptors. The instances keep the job's limit. */
    struct rlimit files, processes;
    getrlimit(RLIMIT_NPROC, &processes);
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    most_idle = MIN(MOST_IDLE, 1 + MIN(files.rlim_cur, processes.rlim_cur) / SHARE_OF_LIMITS);
}

const td_welcome_t *td_servers_welcome(void)
{
    return &welcome;
}

void td_server_dismiss(td_server_t *server, bool has_orphans)
{
    if (has_orphans) {
        has_had_orphans = true;
    }
    close(server->control);
    close(server->pipes[TD_STDOUT]);
    close(server->pipes[TD_STDERR]);
    free(server->kind.data);
    free(server);
}

/* Gives the server the near ends. */
static bool make_channels(td_server_t *server, bool is_direct, int *far_ends)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return false;
    }
    server->control = ends[0];
    far_ends[TD_CONTROL] = ends[1];
    for (int stream = 0; stream < TD_STREAMS; stream++) {
        if (is_direct) {
            ends[1] = fcntl(STDOUT_FILENO + stream, F_DUPFD_CLOEXEC, 0);
        } else if (pipe2(ends, O_CLOEXEC) == 0) {
            fcntl(server->pipes[stream] = ends[0], F_SETFL, O_NONBLOCK);
        } else {
            return false;
        }
        far_ends[TD_OUTPUT_END + stream] = ends[1];
    }
    return true;
}

static bool ask_keeper(td_server_t *server, bool is_direct)
{
    int far_ends[TD_SERVER_DESCRIPTORS] = {-1, -1, -1};
    bool is_asked = make_channels(server, is_direct, far_ends);
    pthread_mutex_lock(&lock);
    is_asked = is_asked && td_channel_send(to_keeper, "", 1, far_ends, TD_SERVER_DESCRIPTORS);
    pthread_mutex_unlock(&lock);
    int error = errno;
    for (int i = 0; i < TD_SERVER_DESCRIPTORS; i++) {
        close(far_ends[i]);
    }
    errno = error;
    return is_asked;
}

static td_server_t *start_server(const td_launch_t *launch, int folder)
{
    td_server_t *server = td_allocate(sizeof *server);
    *server = (td_server_t){.control = -1, .pipes = {-1, -1}};
    td_bytes_add(&server->kind, launch->kind.data, launch->kind.size);
    td_report_t report = {0};
    if (ask_keeper(server, launch->header.group != 0)) {
        td_launch_t own = td_launch_for_server(launch);
        td_launch_send(&own, server->control, &folder, launch->loads_from_folder);
        td_launch_free(&own);
        td_channel_receive(server->control, &report, sizeof report, NULL, 0);
    }
    if ((server->pid = report.pid) > 0) {
        return server;
    }
    int error = report.error != 0 ? report.error : errno;
    td_server_dismiss(server, false);
    errno = error;
    return NULL;
}

/* The lock is held. */
static td_server_t *remove_idle(size_t index)
{
    td_server_t *server = idle[index];
    memmove((void *)&idle[index], (void *)&idle[index + 1], (--idle_count - index) * sizeof *idle);
    return server;
}

td_server_t *td_server_take(const td_launch_t *launch, int folder)
{
    td_server_t *server = NULL;
    pthread_mutex_lock(&lock);
    for (size_t i = idle_count; i-- > 0 && server == NULL;) {
        if (idle[i]->kind.size == launch->kind.size &&
            memcmp(idle[i]->kind.data, launch->kind.data, launch->kind.size) == 0) {
            server = remove_idle(i);
        }
    }
    pthread_mutex_unlock(&lock);
    if (server != NULL && poll(&(struct pollfd){server->control, POLLIN, 0}, 1, 0) > 0) {
        td_server_dismiss(server, false); /* someone has killed it */
        server = NULL;
    }
    return server != NULL ? server : start_server(launch, folder);
}

void td_server_give_back(td_server_t *server)
{
    pthread_mutex_lock(&lock);
    td_server_t *oldest = idle_count == most_idle ? remove_idle(0) : NULL;
    idle[idle_count++] = server;
    pthread_mutex_unlock(&lock);
    if (oldest != NULL) {
        td_server_dismiss(oldest, false);
    }
}

void td_servers_signal(int signal)
{
    pthread_mutex_lock(&lock);
    if (to_keeper >= 0) {
        td_descendants_signal(welcome.keeper, signal);
    }
    pthread_mutex_unlock(&lock);
}

void td_servers_dismiss_idle(void)
{
    pthread_mutex_lock(&lock);
    while (idle_count > 0) {
        td_server_dismiss(remove_idle(0), false);
    }
    pthread_mutex_unlock(&lock);
}

void td_servers_await_orphans(void)
{
    if (!has_had_orphans) {
        return;
    }
    td_servers_dismiss_idle();
    /* Those that have ended may not be reaped yet, but hold no memory. */
    for (td_time_t start = td_now(); td_memory_exceeds(welcome.keeper, 0);) {
        if (td_now() - start > ORPHANS_GRACE) {
            td_warn("processes that instances have left running are killed, since the job ends");
            return;
        }
        td_sleep(td_backoff(td_now() - start, 50 * TD_MILLISECOND));
    }
}

void td_servers_close(void)
{
    pthread_mutex_lock(&lock);
    if (to_keeper >= 0) {
        close(to_keeper);
        to_keeper = -1;
        while (waitpid(welcome.keeper, NULL, 0) < 0 && errno == EINTR) {
        }
    }
    pthread_mutex_unlock(&lock);
}
