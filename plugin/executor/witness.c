#include "executor/witness.h"

#include "support/log.h"
#include "support/segment.h"
#include "trace/source.h"

#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_LINES = 1024, IS_RUNNING = '+', HAS_ENDED = '-' };

/* One executor's. The zeros after its text count as a line that is not printed. */
typedef struct {
    char newline;
    _Atomic char state;
    char text[1022];
} line_t;

static line_t *_Atomic lines;
static atomic_int taken_lines;
static int output = -1, lifeline = -1;

static _Thread_local struct {
    line_t *line;
    const td_kernel_t *kernel;
    uint64_t origin;
    int device;
} own;

/* The child is no rank, and must not keep the witness waiting. */
static void on_fork_child(void)
{
    close(output);
    close(lifeline);
    output = lifeline = -1;
    lines = NULL;
}

void td_witness_init(void)
{
    output = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    pthread_atfork(NULL, NULL, on_fork_child);
}

typedef struct {
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
} launch_t;

/* It reads its input, on which nothing ever comes, to the end. Then it reads the lines, which it
 * has in place of a stream for errors. */
static int spawn(void *context)
{
    const launch_t *launch = context;
    char *const command[] = {"sed", "-n", "s/^+//p", "-", "/proc/self/fd/2", NULL};
    return posix_spawn(NULL, "/bin/sed", &launch->files, &launch->attributes, command,
                       (char *const[]){NULL});
}

/* glibc's clone(), by the name that ThreadSanitizer does not take for a fork. */
int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);

/* A child of the rank would send it SIGCHLD, and hold up a wait() for all children. One that is
 * cloned without that signal does neither, for as long as it runs no other program. */
static void spawn_as_orphan(launch_t *launch)
{
    _Alignas(16) char stack[1 << 16];
    sigset_t all, callers;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    pid_t parent = __clone(spawn, stack + sizeof stack, CLONE_VM | CLONE_VFORK, launch);
    if (parent > 0) {
        waitpid(parent, NULL, (int)__WCLONE);
    }
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
}

/* It stays in the rank's process group. When a launcher ends that group, for another rank's fault
 * or at the user's wish, it goes too and blames no task. */
static void choose_signals(posix_spawnattr_t *attributes)
{
    const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
        sigdelset(&blocked, fatal[i]);
    }
    posix_spawnattr_setsigmask(attributes, &blocked);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK);
}

/* MPICH 4.0's launcher ends the group as soon as the rank's socket closes, so it holds that open.
 * That of 5.0 never ends the job if the socket outlives the rank. */
#if defined MPICH_NUMVERSION && MPICH_NUMVERSION < 40100000
#define HOLDS_SOCKET true
#else
#define HOLDS_SOCKET false
#endif

static void choose_files(posix_spawn_file_actions_t *files, int input, int table)
{
    const char *socket = getenv("PMI_FD");
    int count = 0;
    posix_spawn_file_actions_adddup2(files, input, count++);
    posix_spawn_file_actions_adddup2(files, output, count++);
    posix_spawn_file_actions_adddup2(files, table, count++);
    if (HOLDS_SOCKET && socket != NULL && fcntl(atoi(socket), F_GETFD) >= 0) {
        posix_spawn_file_actions_adddup2(files, atoi(socket), count++);
    }
    posix_spawn_file_actions_addclosefrom_np(files, count);
}

/* The process would then become the rank's child after all. */
static bool adopts_orphans(void)
{
    int is_subreaper = 0;
    prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
    return is_subreaper || getpid() == 1;
}

void td_witness_start(void)
{
    static bool has_tried;
    if (has_tried) {
        return;
    }
    has_tried = true;
    int ends[2];
    if (output < 0 || adopts_orphans() || pipe2(ends, O_CLOEXEC) != 0) {
        return;
    }
    lifeline = ends[1];
    td_segment_t table;
    lines = td_segment_create("targetdart-witness", MOST_LINES * sizeof(line_t), &table);
    if (lines != NULL) {
        launch_t launch;
        posix_spawn_file_actions_init(&launch.files);
        posix_spawnattr_init(&launch.attributes);
        choose_files(&launch.files, ends[0], table.descriptor);
        choose_signals(&launch.attributes);
        spawn_as_orphan(&launch);
        posix_spawnattr_destroy(&launch.attributes);
        posix_spawn_file_actions_destroy(&launch.files);
    }
    td_segment_close(&table);
    close(ends[0]);
}

static const char *source_of(const td_kernel_t *kernel)
{
    static struct known {
        struct known *next;
        const td_kernel_t *kernel;
        td_source_t source;
    } *_Atomic newest;
    struct known *known = newest;
    while (known != NULL && known->kernel != kernel) {
        known = known->next;
    }
    if (known == NULL) {
        known = td_allocate(sizeof *known);
        *known = (struct known){newest, kernel, td_source_of_region(kernel, NULL)};
        while (!atomic_compare_exchange_weak(&newest, &known->next, known)) {
        }
    }
    return known->source.text;
}

static void describe(const td_task_t *task, int device)
{
    snprintf(own.line->text, sizeof own.line->text,
             "targetDART rank %d: error: %s: the target region of rank %d was running on this "
             "rank's %s when the process ended\n",
             td_log_rank(), source_of(task->kernel), (int)task->uid.rank,
             device == TD_CPU ? "CPU" : "accelerator");
    own.kernel = task->kernel;
    own.origin = task->uid.rank;
    own.device = device;
}

void td_witness_begin(const td_task_t *task, int device)
{
    if (own.line == NULL) {
        int index = lines != NULL && taken_lines < MOST_LINES ? taken_lines++ : MOST_LINES;
        if (index >= MOST_LINES) {
            return;
        }
        own.line = &lines[index];
        own.line->newline = '\n';
    }
    if (own.kernel != task->kernel || own.origin != task->uid.rank || own.device != device) {
        describe(task, device);
    }
    atomic_store_explicit(&own.line->state, IS_RUNNING, memory_order_release);
}

void td_witness_end(void)
{
    if (own.line != NULL && lines != NULL) {
        atomic_store_explicit(&own.line->state, HAS_ENDED, memory_order_release);
    }
}

void td_witness_dismiss(void)
{
    for (int i = 0; lines != NULL && i < taken_lines && i < MOST_LINES; i++) {
        lines[i].state = HAS_ENDED;
    }
}
