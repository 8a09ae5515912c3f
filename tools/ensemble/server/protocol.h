/* protocol.h: how the loader has the CPU run an instance.
 *
 * An ensemble's file is the ordinary program, with this folder and the loader linked in. Before any
 * constructor, start.c forks the keeper and replaces itself by the loader.
 *
 *   loader             MPI, the plugin and the GPUs
 *    keeper            starts servers, and ends all below it when the loader's socket closes
 *     server           the program, loaded but not begun; forks one instance at a time
 *      instance        goes on to the constructors and main
 *
 * A server is started with arguments and variables of the same number and size as its instances',
 * which are written over them. So all that a process can learn of its command line agrees. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Tells the loader the descriptor of the keeper's socket, which starts with a td_welcome_t. */
#define TD_KEEPER_VARIABLE "TARGETDART_KEEPER="

/* The first variable of a server, with TD_SERVER_ROLE, and of an instance, with the program's
 * identity. An instance that starts its own file again thus gets the plain program. */
#define TD_ROLE_VARIABLE "TARGETDART_INSTANCE_OF="
#define TD_SERVER_ROLE "----------------"

/* With a signal's number as its value, it asks the server of the plain program to pass that on. */
enum { TD_RELAY_SIGNAL = 64 };

#define TD_SIGNAL_BIT(signal) (UINT64_C(1) << ((signal) - 1))

typedef struct {
    pid_t keeper;
    bool has_openmp;
    bool has_relative_libraries; /* which depend on the working folder */
    uint64_t ignored_signals;    /* at the start of the job, before MPI installs its handlers */
    char identity[sizeof TD_SERVER_ROLE];
} td_welcome_t;

/* The loader sends the keeper one byte with these descriptors. On the first, a stream, it then
 * sends the server's own command, perhaps with a folder to start in, and gets a report with its
 * pid. An empty report follows once the program is loaded. The loader sends a command for each
 * instance, and gets a report when that has ended. */
enum { TD_CONTROL, TD_OUTPUT_END, TD_ERROR_END, TD_SERVER_DESCRIPTORS };

/* These come with an instance's command; the folder only if it has one of its own. An input
 * with O_PATH is for the instance to open. */
enum { TD_INPUT_FILE, TD_FOLDER, TD_INSTANCE_DESCRIPTORS };

/* The strings follow: first the arguments, and then the variables. */
typedef struct {
    uint32_t argument_count; /* 0 has the server kill all below it, report on them, and end */
    uint32_t variable_count;
    uint64_t arguments_size, size;
    pid_t group;      /* the job's, for one that has its terminal; or 0 for its server's */
    int cpu;          /* on which the loader's thread is about to sleep */
    bool is_oversize; /* for execve, so the server has been started with shorter strings */
} td_command_t;

typedef struct {
    pid_t pid;
    int error;  /* errno, if it could not be started */
    int status; /* as wait gives it */
    uint64_t cpu_nanoseconds, peak_bytes;
    bool has_orphans; /* which the server leaves to the keeper */
    bool is_last;
} td_report_t;
