/* Runs an instance on this rank's CPU, and holds it to its limits. */
#include "capture.h"
#include "files.h"
#include "interrupt.h"
#include "resident.h"
#include "server/channel.h"
#include "server/descendants.h"
#include "servers.h"
#include "support/thread.h"

#include "base/messages.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define TERMINATION_GRACE TD_SECOND
#define ORPHANS_OUTPUT_GRACE TD_SECOND
#define MEMORY_CHECK (20 * TD_MILLISECOND)

/* As in a shell. */
enum { CANNOT_RUN = 126, CANNOT_LOAD = 127, SIGNALLED = 128 };

/* One that lacks descriptors or processes waits for others to end. It tries so often without any.
 */
enum { MOST_LONE_TRIES = 20 };
#define PAUSE_IN_SHORTAGE (20 * TD_MILLISECOND)

typedef struct {
    const td_request_t *request;
    td_result_t *result;
    td_capture_t capture;
    td_server_t *server;
    td_time_t start, signalled; /* of td_time_awake(); or 0 */
    struct {
        int number; /* errno, or 0 if it has run */
        const char *what, *path;
    } error;
} run_t;

static atomic_uint running, finished;

static void fail(run_t *run, const char *what, const char *path)
{
    run->error.number = errno;
    run->error.what = what;
    run->error.path = path;
}

static void report_error(const run_t *run)
{
    char *text = td_format("targetDART: error: cannot %s%.1000s: %s\n", run->error.what,
                           run->error.path, strerror(run->error.number));
    if (run->request->is_direct) {
        td_write_all(STDERR_FILENO, text, strlen(text));
    } else {
        td_capture_add(&run->capture, TD_STDERR, text, strlen(text));
    }
    free(text);
    run->result->status = CANNOT_RUN;
}

static int empty_input = -1;

static void open_empty_input(void)
{
    empty_input = open("/dev/null", O_RDONLY | O_CLOEXEC);
}

static int open_input(run_t *run, const char *path)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (*path == '\0') {
        pthread_once(&once, open_empty_input);
        return run->request->is_direct ? STDIN_FILENO : empty_input;
    }
    /* Opening a named pipe waits for its writer. The instance does that, within its limits. */
    struct stat kind;
    bool is_pipe = stat(path, &kind) == 0 && S_ISFIFO(kind.st_mode) && access(path, R_OK) == 0;
    int file = open(path, (is_pipe ? O_PATH : O_RDONLY) | O_CLOEXEC);
    if (file < 0) {
        fail(run, "read the standard input ", path);
    }
    return file;
}

static int open_folder(run_t *run, const char *path)
{
    char *inside = td_format("%s/.", path); /* needs the right to enter */
    int folder = td_make_folders(path) ? open(inside, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder < 0) {
        fail(run, "work in the folder ", path);
    }
    free(inside);
    return folder;
}

static void stop(run_t *run, td_ending_t ending, int signal)
{
    if (run->result->ending == TD_BY_ITSELF) {
        run->result->ending = ending;
    }
    run->result->signal = signal;
    run->signalled = td_time_awake();
    td_descendants_signal(run->server->pid, signal);
    kill(run->server->pid, SIGCONT); /* the instance may have stopped their group */
}

/* Returns when to look again, or 0. */
static td_time_t enforce_limits(run_t *run, bool is_first_look)
{
    const td_request_t *request = run->request;
    td_time_t now = td_time_awake(), next = 0;
    if (!is_first_look && request->most_bytes > 0 &&
        td_memory_exceeds(run->server->pid, request->most_bytes)) {
        stop(run, TD_BY_MEMORY, SIGKILL);
    } else if (run->signalled != 0 && now >= run->signalled + TERMINATION_GRACE) {
        stop(run, TD_BY_TIMEOUT, SIGKILL);
    }
    if (run->signalled == 0 && request->most_seconds > 0) {
        next = run->start + (td_time_t)(request->most_seconds * (double)TD_SECOND) + 1;
        if (now >= next) {
            stop(run, TD_BY_TIMEOUT, SIGTERM);
        }
    }
    next = run->signalled != 0 ? run->signalled + TERMINATION_GRACE : next;
    if (request->most_bytes > 0 && (next == 0 || next > now + MEMORY_CHECK)) {
        next = now + MEMORY_CHECK;
    }
    return next != 0 ? td_now() + (next - now) : 0;
}

/* It has been killed with its instance, or the dynamic loader has said what it lacks. */
static td_report_t report_for_lost(const td_server_t *server)
{
    int status = server->is_loaded ? W_EXITCODE(0, SIGKILL) : W_EXITCODE(CANNOT_LOAD, 0);
    return (td_report_t){.status = status, .is_last = true};
}

static td_report_t supervise(run_t *run)
{
    td_server_t *server = run->server;
    for (bool is_first = true;; is_first = false) {
        td_report_t report;
        if (!td_capture_until(&run->capture, server->control, enforce_limits(run, is_first))) {
            continue;
        }
        if (!td_channel_receive(server->control, &report, sizeof report, NULL, 0)) {
            return report_for_lost(server);
        }
        if (report.pid != 0 || report.error != 0) {
            return report;
        }
        server->is_loaded = true;
    }
}

static void record(run_t *run, const td_report_t *report)
{
    td_result_t *result = run->result;
    result->cpu_nanoseconds = report->cpu_nanoseconds;
    result->peak_bytes = report->peak_bytes;
    /* Whether it succeeds must not depend on when its memory was looked at. */
    if (result->ending == TD_BY_ITSELF && run->request->most_bytes > 0 &&
        report->peak_bytes > run->request->most_bytes) {
        result->ending = TD_BY_MEMORY;
        result->signal = SIGKILL;
    }
    if (result->ending == TD_BY_ITSELF && WIFSIGNALED(report->status)) {
        result->signal = WTERMSIG(report->status);
    }
    result->status = result->signal != 0 ? SIGNALLED + result->signal : WEXITSTATUS(report->status);
    if (report->error != 0) {
        errno = report->error;
        fail(run, "start the instance", "");
    }
}

static void settle(run_t *run, const td_report_t *report)
{
    td_server_t *server = run->server;
    if (!report->is_last && run->signalled == 0) {
        td_server_give_back(server);
        return;
    }
    bool leaves_orphans = report->has_orphans && run->signalled == 0;
    if (leaves_orphans) {
        close(server->control); /* or its ends of the pipes would stay open */
        server->control = -1;
        static atomic_bool has_warned;
        if (!td_capture_until(&run->capture, -1, td_now() + ORPHANS_OUTPUT_GRACE) &&
            !atomic_exchange(&has_warned, true)) {
            td_warn("instance %" PRIu64 " has left a process running with its output, which is now "
                    "closed; let it wait for that process, or give that a file",
                    run->request->id + 1);
        }
    } else if (report->has_orphans) {
        td_channel_send(server->control, &(td_command_t){0}, sizeof(td_command_t), NULL, 0);
        td_capture_until(&run->capture, server->control, 0);
        td_report_t rest;
        if (td_channel_receive(server->control, &rest, sizeof rest, NULL, 0)) {
            run->result->cpu_nanoseconds += rest.cpu_nanoseconds;
            run->result->peak_bytes = MAX(run->result->peak_bytes, rest.peak_bytes);
        }
    }
    td_server_dismiss(server, leaves_orphans);
}

static void launch_with(run_t *run, const td_launch_t *launch, const int *descriptors)
{
    if ((run->server = td_server_take(launch, descriptors[TD_FOLDER])) == NULL) {
        fail(run, "start the instance", "");
        return;
    }
    memcpy(run->capture.pipes, run->server->pipes, sizeof run->capture.pipes);
    run->start = td_time_awake();
    running++;
    if (run->request->is_direct) {
        td_interrupt_relay_to(run->server->pid);
    }
    td_launch_send(launch, run->server->control, descriptors, 1 + (descriptors[TD_FOLDER] >= 0));
    td_report_t report = supervise(run);
    td_interrupt_relay_to(0);
    run->result->nanoseconds = td_time_awake() - run->start;
    finished += report.error == 0;
    running--;
    record(run, &report);
    settle(run, &report);
}

static void try_to_run(run_t *run, const td_launch_t *launch)
{
    int descriptors[TD_INSTANCE_DESCRIPTORS] = {open_input(run, launch->input), -1};
    if (run->error.number == 0 && *launch->folder != '\0') {
        descriptors[TD_FOLDER] = open_folder(run, launch->folder);
    }
    if (run->error.number == 0) {
        launch_with(run, launch, descriptors);
    }
    if (*launch->input != '\0' && descriptors[TD_INPUT_FILE] >= 0) {
        close(descriptors[TD_INPUT_FILE]);
    }
    if (descriptors[TD_FOLDER] >= 0) {
        close(descriptors[TD_FOLDER]);
    }
}

static bool is_shortage(int error)
{
    return error == EAGAIN || error == EMFILE || error == ENFILE || error == ENOMEM;
}

static void run_process(const td_request_t *request, const char *text, td_result_t *result)
{
    td_launch_t launch = td_launch_make(request, text, td_servers_welcome());
    run_t run;
    for (unsigned tries = 0, seen = finished;; td_sleep(PAUSE_IN_SHORTAGE)) {
        run = (run_t){.request = request,
                      .result = result,
                      .capture = {.id = request->id, .result = result, .may_nap = true}};
        try_to_run(&run, &launch);
        tries = finished == seen ? tries + (running == 0) : 0;
        seen = finished;
        if (!is_shortage(run.error.number) || tries == MOST_LONE_TRIES ||
            td_interrupt_signal() != 0) {
            break;
        }
        td_servers_dismiss_idle();
    }
    if (run.error.number != 0) {
        report_error(&run);
    }
    td_launch_free(&launch);
}

typedef struct {
    const td_request_t *requests;
    const char *text;
    td_result_t *results;
    uint32_t count;
    atomic_uint next;
} work_t;

static void *run_lane(void *argument)
{
    work_t *work = argument;
    for (uint32_t i; (i = work->next++) < work->count;) {
        td_result_t *result = &work->results[i];
        if (td_interrupt_enter() == 0) {
            run_process(&work->requests[i], work->text, result);
        }
        /* It may have handled the signal, and ended with 0 before its work was done. */
        int signal = td_interrupt_leave();
        if (signal != 0) {
            result->ending = TD_BY_INTERRUPT;
            result->signal = signal;
        }
    }
    return NULL;
}

void td_cpu_run_batch(const td_request_t *requests, const char *text, td_result_t *results,
                      uint32_t count, uint32_t width)
{
    work_t work = {requests, text, results, count, 0};
    pthread_t *lanes = td_allocate_zeroed(width, sizeof *lanes);
    for (uint32_t i = 1; i < width; i++) {
        lanes[i] = td_thread_start_small("td-lane", run_lane, &work);
    }
    run_lane(&work);
    for (uint32_t i = 1; i < width; i++) {
        pthread_join(lanes[i], NULL);
    }
    free(lanes);
}
