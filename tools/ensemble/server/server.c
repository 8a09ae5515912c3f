/* A server is a subreaper with one instance at a time, so all below it belongs to that instance. */
#include "channel.h"
#include "descendants.h"
#include "roles.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Its instances share its layout of memory. So it makes way for a new one once it is this many
 * times as old as its start has taken, or has had so many. */
enum { LIFETIME = 100, MOST_INSTANCES = 256 };

/* The loader's thread, the server and the instance take turns. If those are brief, waking another
 * CPU for each costs more than all else, so the next instance starts on that thread's. */
enum { BRIEF_NANOSECONDS = 3000000, ANY_CPU = -1 };

enum { RANDOM_BYTES = 16 }; /* that Linux gives each new program */

typedef struct {
    char **argv, **environment;
    char *room;            /* where the kernel has put the strings */
    size_t arguments_room; /* of that */
    td_command_t command;
    int descriptors[TD_INSTANCE_DESCRIPTORS];
    cpu_set_t allowed;
    int cpu; /* to which it is bound */
} server_t;

static uint64_t read_clock(clockid_t clock)
{
    struct timespec time;
    syscall(SYS_clock_gettime, clock, &time);
    return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

static bool receive(server_t *server)
{
    td_command_t *command = &server->command;
    if (!td_channel_receive(TD_CONTROL, command, sizeof *command, server->descriptors,
                            TD_INSTANCE_DESCRIPTORS)) {
        return false;
    }
    if (command->argument_count == 0) {
        td_report_t rest = td_descendants_end();
        td_channel_send(TD_CONTROL, &rest, sizeof rest, NULL, 0);
        return false;
    }
    if (command->is_oversize || command->arguments_size != server->arguments_room) {
        server->room = td_map(command->size);
        server->arguments_room = command->arguments_size;
    }
    if (!td_channel_receive(TD_CONTROL, server->room, command->size, NULL, 0)) {
        return false;
    }
    char *variables = td_list_strings(server->room, command->argument_count, server->argv);
    td_list_strings(variables, command->variable_count, server->environment);
    return true;
}

static void bind_to(server_t *server, int cpu)
{
    cpu_set_t one = {0};
    cpu = CPU_ISSET(cpu, &server->allowed) ? cpu : ANY_CPU;
    if (cpu != server->cpu) {
        CPU_SET(cpu, &one);
        syscall(SYS_sched_setaffinity, 0, sizeof one, cpu != ANY_CPU ? &one : &server->allowed);
        server->cpu = cpu;
    }
}

static void become_instance(server_t *server, const char *name)
{
    syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
    syscall(SYS_prctl, PR_SET_NAME, name);
    bind_to(server, ANY_CPU);
    syscall(SYS_dup3, server->descriptors[TD_INPUT_FILE], STDIN_FILENO, 0);
    syscall(SYS_close, server->descriptors[TD_INPUT_FILE]);
    if (server->descriptors[TD_FOLDER] >= 0) {
        if (syscall(SYS_fchdir, server->descriptors[TD_FOLDER]) != 0) {
            _Exit(EXIT_FAILURE);
        }
        syscall(SYS_close, server->descriptors[TD_FOLDER]);
    }
    syscall(SYS_getrandom, getauxval(AT_RANDOM), RANDOM_BYTES, GRND_NONBLOCK);
    if (server->command.group == 0) { /* the last one may have made its pipes non-blocking */
        syscall(SYS_fcntl, STDOUT_FILENO, F_SETFL, 0);
        syscall(SYS_fcntl, STDERR_FILENO, F_SETFL, 0);
    }
}

static void open_input(void)
{
    if ((syscall(SYS_fcntl, STDIN_FILENO, F_GETFL) & O_PATH) != 0) {
        long input = syscall(SYS_openat, AT_FDCWD, "/proc/self/fd/0", O_RDONLY);
        if (syscall(SYS_dup3, input, STDIN_FILENO, 0) < 0) {
            _Exit(EXIT_FAILURE);
        }
        syscall(SYS_close, input);
    }
}

static bool are_all_children_alive(void)
{
    siginfo_t ended;
    long result = syscall(SYS_waitid, P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT | __WALL, NULL);
    return result == 0 && ended.si_pid == 0;
}

/* Until a child ends. The loader asks for each signal that it gets. One that has come here too was
 * for the whole group or job, and the instance has had it. */
static void relay_signals(pid_t instance)
{
    static uint64_t shared;
    const uint64_t all = UINT64_MAX;
    while (are_all_children_alive()) {
        siginfo_t details;
        long signal = syscall(SYS_rt_sigtimedwait, &all, &details, NULL, sizeof all);
        if (signal == TD_RELAY_SIGNAL) {
            if ((shared & TD_SIGNAL_BIT(details.si_int)) == 0) {
                syscall(SYS_kill, instance, details.si_int);
            }
            shared &= ~TD_SIGNAL_BIT(details.si_int);
        } else if (signal > 0) {
            shared |= TD_SIGNAL_BIT(signal);
        }
    }
}

/* Also reaps the orphans that end meanwhile. */
static td_report_t wait_for(pid_t instance, bool relays)
{
    td_report_t report = {.pid = instance};
    int status = 0, options = 0;
    pid_t process = 0;
    for (;;) {
        if (relays && (options & WNOHANG) == 0) {
            relay_signals(instance);
        }
        if ((process = td_descendants_reap(options, &status, &report)) <= 0) {
            break;
        }
        if (process == instance) {
            report.status = status;
            options |= WNOHANG;
        }
    }
    report.has_orphans = process == 0;
    return report;
}

/* Executed by descriptor, the program would find /dev/fd/3 as its path. */
static void restore_path(char **environment)
{
    static char path[PATH_MAX];
    while (*environment++ != NULL) {
    }
    for (Elf64_auxv_t *entry = (void *)environment; entry->a_type != AT_NULL; entry++) {
        if (entry->a_type == AT_EXECFN && strncmp((char *)entry->a_un.a_val, "/dev/fd/", 8) == 0 &&
            syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof path - 1) > 0) {
            entry->a_un.a_val = (uintptr_t)path;
        }
    }
}

unsigned td_serve(char **argv, char **environment)
{
    uint64_t mask = td_set_signal_mask(UINT64_MAX);
    /* A static program's stack and heap are in use already, so they cannot be moved. */
    uint64_t lifetime = getauxval(AT_BASE) != 0 ? LIFETIME : 0;
    uint64_t end = read_clock(CLOCK_MONOTONIC) + lifetime * read_clock(CLOCK_PROCESS_CPUTIME_ID);
    server_t server = {.argv = argv,
                       .environment = environment,
                       .room = argv[0],
                       .arguments_room = environment[0] - argv[0],
                       .cpu = ANY_CPU};
    syscall(SYS_sched_getaffinity, 0, sizeof server.allowed, &server.allowed);
    syscall(SYS_prctl, PR_SET_NAME, "td-server");
    restore_path(environment);
    td_channel_send(TD_CONTROL, &(td_report_t){0}, sizeof(td_report_t), NULL, 0);
    bool is_last = false, is_brief = false;
    for (unsigned count = 0; receive(&server) && !is_last; count++) {
        const char *slash = strrchr(argv[0], '/');
        bind_to(&server, is_brief ? server.command.cpu : ANY_CPU);
        pid_t instance = _Fork();
        if (instance == 0) {
            become_instance(&server, slash != NULL ? slash + 1 : argv[0]);
            td_set_signal_mask(mask);
            open_input();
            return count;
        }
        td_report_t report = {.error = errno};
        for (int i = 0; i < TD_INSTANCE_DESCRIPTORS; i++) {
            syscall(SYS_close, server.descriptors[i]);
        }
        report = instance > 0 ? wait_for(instance, server.command.group != 0) : report;
        is_last = report.is_last = instance < 0 || report.has_orphans ||
                                   server.command.is_oversize || count + 1 == MOST_INSTANCES ||
                                   read_clock(CLOCK_MONOTONIC) > end;
        is_brief = report.cpu_nanoseconds < BRIEF_NANOSECONDS;
        td_channel_send(TD_CONTROL, &report, sizeof report, NULL, 0);
    }
    _Exit(EXIT_SUCCESS);
}
