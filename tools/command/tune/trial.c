#include "trial.h"

#include "support/log.h"
#include "support/sleep.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* A launcher needs some time to end its ranks on other nodes. */
#define GRACE (5 * TD_SECOND)

enum { MOST_OUTPUT = 64 << 20, CANNOT_START = 127 };

static _Noreturn void become(char *const *command, char *const *settings, int output,
                             const sigset_t *mask)
{
    setpgid(0, 0);
    sigprocmask(SIG_SETMASK, mask, NULL);
    if (freopen("/dev/null", "r", stdin) == NULL) {
        _exit(CANNOT_START);
    }
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    for (; *settings != NULL; settings++) {
        putenv(*settings);
    }
    execvp(command[0], command);
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", command[0], strerror(errno));
    _exit(CANNOT_START);
}

/* Returns SIGCHLD once the child has ended, another signal of the set, or 0 at the deadline. The
 * child is left unreaped, so that its group's number stays its own. */
static int await(pid_t child, const sigset_t *signals, td_time_t deadline)
{
    for (;;) {
        siginfo_t state = {0};
        if (waitid(P_PID, child, &state, WEXITED | WNOHANG | WNOWAIT) != 0 ||
            state.si_pid == child) {
            return SIGCHLD;
        }
        td_time_t left = deadline - td_now();
        if (left <= 0) {
            return 0;
        }
        struct timespec timeout = td_timespec(left);
        int received = sigtimedwait(signals, NULL, &timeout);
        if (received > 0 && received != SIGCHLD) {
            return received;
        }
    }
}

static char *read_end(int file)
{
    off_t size = lseek(file, 0, SEEK_END), kept = size < MOST_OUTPUT ? size : MOST_OUTPUT;
    char *text = td_allocate_zeroed(kept + 1, 1);
    for (ssize_t i = pread(file, text, kept, size - kept); i-- > 0;) {
        text[i] = (char)(text[i] == '\0' ? ' ' : text[i]);
    }
    return text;
}

static sigset_t watched_signals(void)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        struct sigaction action;
        sigaction(endings[i], NULL, &action);
        if (action.sa_handler != SIG_IGN) { /* as under nohup */
            sigaddset(&signals, endings[i]);
        }
    }
    return signals;
}

td_trial_t td_trial_run(char *const *command, char *const *settings, double most_seconds)
{
    FILE *output = tmpfile();
    if (output == NULL) {
        td_fatal("cannot make a temporary file: %s", strerror(errno));
    }
    sigset_t signals = watched_signals(), mask;
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, &mask);
    td_time_t start = td_now();
    pid_t child = fork();
    if (child < 0) {
        td_fatal("cannot start a process: %s", strerror(errno));
    }
    if (child == 0) {
        become(command, settings, fileno(output), &mask);
    }
    setpgid(child, child);
    int cause = await(child, &signals, start + (td_time_t)(most_seconds * TD_SECOND)), status = 0;
    td_trial_t trial = {.seconds = (double)(td_now() - start) / TD_SECOND};
    if (cause != SIGCHLD) {
        kill(-child, SIGTERM);
        await(child, &signals, td_now() + GRACE);
        kill(-child, SIGKILL);
    }
    waitpid(child, &status, 0);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    if (cause != SIGCHLD && cause != 0) {
        raise(cause);
    }
    trial.outcome = cause == 0    ? TD_TRIAL_OVERDUE
                    : status != 0 ? TD_TRIAL_FAILED
                                  : TD_TRIAL_SUCCEEDED;
    snprintf(trial.ending, sizeof trial.ending, WIFEXITED(status) ? "exit status %d" : "signal %d",
             WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
    trial.output = read_end(fileno(output));
    fclose(output);
    return trial;
}
