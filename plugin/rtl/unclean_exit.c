#include "rtl/unclean_exit.h"

#include "job/job.h"
#include "rtl/registry.h"
#include "support/log.h"
#include "support/redirect.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define LONGEST_WAIT (3 * TD_SECOND)

/* For the other ranks to print why they fail too. */
#define LAST_WORDS TD_SECOND

static struct {
    pid_t process;
    int socket;
    ino_t inode;
} launcher;

static struct {
    pid_t process;
    void (*leave)(void);
} sudden;

static MPI_Comm leavers;
static int exit_status;

/* The first line of PMI, which MPI_Init would send. It would also wait for the other ranks. */
static void check_in_to_fail(int status, void *unused)
{
    (void)unused;
    static const char greeting[] = "cmd=init pmi_version=1 pmi_subversion=1\n";
    struct stat file;
    if ((uint8_t)status != 0 && launcher.process == getpid() &&
        fstat(launcher.socket, &file) == 0 && file.st_ino == launcher.inode) {
        fflush(NULL);
        send(launcher.socket, greeting, sizeof greeting - 1, MSG_NOSIGNAL);
        td_sleep(LAST_WORDS);
        char answer[256];
        recv(launcher.socket, answer, sizeof answer, MSG_DONTWAIT);
    }
}

void td_unclean_exit_watch_start(void)
{
    const char *number = getenv("PMI_FD");
    struct stat file;
    launcher.socket = number != NULL ? (int)strtol(number, NULL, 10) : -1;
    if (launcher.socket >= 0 && fstat(launcher.socket, &file) == 0) {
        launcher.process = getpid();
        launcher.inode = file.st_ino;
        on_exit(check_in_to_fail, NULL);
    }
}

static void note_status(int status, void *unused)
{
    (void)unused;
    exit_status = (uint8_t)status;
}

void td_unclean_exit_watch(void)
{
    launcher.process = 0;
    PMPI_Comm_dup(td_job.world, &leavers);
    on_exit(note_status, NULL);
}

void td_unclean_exit_unwatch(void)
{
    PMPI_Comm_free(&leavers);
}

/* A signal is blocked while its handler runs. */
static bool may_be_in_handler(void)
{
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction action;
        if (sigismember(&blocked, signal) == 1 && sigaction(signal, NULL, &action) == 0 &&
            action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN) {
            return true;
        }
    }
    return false;
}

static void leave_suddenly(void)
{
    if (sudden.process == getpid() && !may_be_in_handler()) {
        sudden.leave();
    }
}

static _Noreturn void exit_at_once(int status)
{
    if ((uint8_t)status == 0) {
        leave_suddenly();
    }
    _exit(status);
}

void td_unclean_exit_watch_sudden(void (*leave)(void))
{
    static const td_stand_in_t exits[] = {
        TD_STAND_IN("_exit", exit_at_once), TD_STAND_IN("_Exit", exit_at_once), {0}};
    sudden.process = getpid();
    sudden.leave = leave;
    at_quick_exit(leave_suddenly);
    size_t count = 0;
    td_object_t *objects = td_objects(&count);
    for (size_t i = 0; i < count; i++) {
        if (!td_object_holds(&objects[i], &sudden)) {
            td_redirect_imports(&objects[i], td_redirect_by_table, exits);
        }
    }
    free(objects);
}

bool td_unclean_exit_is_general(void)
{
    if (exit_status != 0 || td_job.ranks == 1) {
        return false;
    }
    MPI_Request request = MPI_REQUEST_NULL;
    PMPI_Ibarrier(leavers, &request);
    int have_all = 0;
    for (td_time_t start = td_now(); !have_all && td_now() - start < LONGEST_WAIT;) {
        td_sleep(td_backoff(td_now() - start, 10 * TD_MILLISECOND));
        PMPI_Test(&request, &have_all, MPI_STATUS_IGNORE);
    }
    return have_all;
}

void td_unclean_exit_end_job(void)
{
    if (td_job.ranks > 1 && (td_registry_has_tasks() || exit_status == 0)) {
        fflush(NULL);
        td_note("error: the program has ended here without MPI_Finalize, while other ranks go on");
        _exit(exit_status != 0 ? exit_status : EXIT_FAILURE);
    }
}
