/* The keeper has the limits, descriptors and signals that the job was started with, so its servers
 * get nothing from MPI, CUDA or the loader's threads. */
#include "channel.h"
#include "descendants.h"
#include "roles.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void report(int control, td_report_t content)
{
    td_channel_send(control, &content, sizeof content, NULL, 0);
}

/* Outside the terminal's group, an instance that read from it would stop for ever. */
static void leave_terminal(void)
{
    long terminal = syscall(SYS_openat, AT_FDCWD, "/dev/tty", O_RDONLY | O_NONBLOCK);
    syscall(SYS_ioctl, terminal, TIOCNOTTY);
    syscall(SYS_close, terminal);
}

static _Noreturn void become_server(const td_origin_t *origin, const int *descriptors,
                                    uint64_t mask)
{
    syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
    syscall(SYS_prctl, PR_SET_CHILD_SUBREAPER, 1);
    for (int i = 0; i < TD_SERVER_DESCRIPTORS; i++) {
        syscall(SYS_dup3, descriptors[i], i, 0);
    }
    td_command_t command;
    int folder = -1;
    if (!td_channel_receive(TD_CONTROL, &command, sizeof command, &folder, 1)) {
        _Exit(EXIT_FAILURE);
    }
    syscall(SYS_setpgid, 0, command.group);
    if (folder >= 0) {
        syscall(SYS_fchdir, folder);
    }
    size_t slots = command.argument_count + command.variable_count + 2;
    char **argv = (char **)td_map(slots * sizeof *argv + command.size);
    char **environment = argv + command.argument_count + 1, *strings = (char *)(argv + slots);
    if (!td_channel_receive(TD_CONTROL, strings, command.size, NULL, 0)) {
        _Exit(EXIT_FAILURE);
    }
    strings = td_list_strings(strings, command.argument_count, argv);
    td_list_strings(strings, command.variable_count, environment);
    if (command.group == 0) {
        leave_terminal();
    }
    report(TD_CONTROL, (td_report_t){.pid = (pid_t)syscall(SYS_getpid)});
    td_set_signal_mask(mask);
    td_execute(origin, -1, command.argument_count, argv, environment);
    report(TD_CONTROL, (td_report_t){.error = errno, .is_last = true});
    _Exit(EXIT_FAILURE);
}

void td_keep(const td_origin_t *origin, int socket)
{
    /* It must outlast a signal to the job's group, or to all processes of the program's name. */
    uint64_t mask = td_set_signal_mask(UINT64_MAX);
    syscall(SYS_setpgid, 0, 0);
    syscall(SYS_prctl, PR_SET_NAME, "td-keeper");
    syscall(SYS_prctl, PR_SET_CHILD_SUBREAPER, 1);
    const uint64_t default_action[4] = {0}; /* if it were ignored, no status could be had */
    syscall(SYS_rt_sigaction, SIGCHLD, default_action, NULL, sizeof mask);

    int descriptors[TD_SERVER_DESCRIPTORS];
    for (char byte; td_channel_receive(socket, &byte, 1, descriptors, TD_SERVER_DESCRIPTORS);) {
        while (syscall(SYS_wait4, -1, NULL, WNOHANG | __WALL, NULL) > 0) {
        }
        pid_t server = _Fork();
        if (server == 0) {
            become_server(origin, descriptors, mask);
        } else if (server < 0) {
            report(descriptors[TD_CONTROL], (td_report_t){.error = errno, .is_last = true});
        }
        for (int i = 0; i < TD_SERVER_DESCRIPTORS; i++) {
            syscall(SYS_close, descriptors[i]);
        }
    }
    td_descendants_end();
    _Exit(EXIT_SUCCESS);
}
