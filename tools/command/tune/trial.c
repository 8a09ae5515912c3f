#include "trial.h"

#include "support/log.h"
#include "support/sleep.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* A launcher needs some time to end its ranks on other nodes. */
#define GRACE (5 * TD_SECOND)

enum { MOST_OUTPUT = 64 << 20, CANNOT_START = 127 };

typedef struct {
    pid_t child; /* and its process group */
    sigset_t signals;
    int status, interruption;
} run_t;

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

/* The child is left unreaped, so that its group's number stays its own. */
static bool has_ended_or_must(run_t *run)
{
    siginfo_t state = {0};
    return run->interruption != 0 ||
           waitid(P_PID, run->child, &state, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           state.si_pid == run->child;
}

static bool has_group_ended(run_t *run)
{
    pid_t ended = 0;
    for (int status = 0; (ended = waitpid(-run->child, &status, WNOHANG)) > 0;) {
        run->status = ended == run->child ? status : run->status;
    }
    return ended < 0;
}

/* Fails at the deadline. It only notes a signal that would end this process. */
static bool await(run_t *run, bool (*is_over)(run_t *), td_time_t deadline)
{
    while (!is_over(run)) {
        td_time_t left = deadline - td_now();
        if (left <= 0) {
            return false;
        }
        struct timespec timeout = td_timespec(left);
        int received = sigtimedwait(&run->signals, NULL, &timeout);
        if (received > 0 && received != SIGCHLD) {
            run->interruption = received;
        }
    }
    return true;
}

/* What a run leaves behind would slow down the next. A script ends at once, while the launcher that
 * it has started still needs time, even after a second Ctrl-C. */
static void end_group(run_t *run)
{
    kill(-run->child, SIGTERM);
    kill(-run->child, SIGCONT);
    if (!await(run, has_group_ended, td_now() + GRACE)) {
        kill(-run->child, SIGKILL);
        await(run, has_group_ended, td_now() + GRACE);
    }
    while (waitpid(-1, NULL, WNOHANG) > 0) { /* orphans of other groups */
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
    run_t run = {.signals = watched_signals()};
    sigset_t mask;
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &run.signals, &mask);
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* to learn when the command's orphans end */
    td_time_t start = td_now();
    run.child = fork();
    if (run.child < 0) {
        td_fatal("cannot start a process: %s", strerror(errno));
    }
    if (run.child == 0) {
        become(command, settings, fileno(output), &mask);
    }
    setpgid(run.child, run.child);
    bool is_in_time = await(&run, has_ended_or_must, start + (td_time_t)(most_seconds * TD_SECOND));
    td_trial_t trial = {.seconds = (double)(td_now() - start) / TD_SECOND};
    end_group(&run);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    if (run.interruption != 0) {
        raise(run.interruption);
    }
    int status = run.status;
    trial.outcome = !is_in_time   ? TD_TRIAL_OVERDUE
                    : status != 0 ? TD_TRIAL_FAILED
                                  : TD_TRIAL_SUCCEEDED;
    snprintf(trial.ending, sizeof trial.ending, WIFEXITED(status) ? "exit status %d" : "signal %d",
             WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
    trial.output = read_end(fileno(output));
    fclose(output);
    return trial;
}
