#include "descendants.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The deeper ones of a chain move up as their ancestors are killed. */
enum { DEEPEST = 64 };

/* The pauses double from the first to the longest, and come to 5 s. */
enum { FIRST_PAUSE_NANOSECONDS = 100000, LONGEST_PAUSE_NANOSECONDS = 50000000, MOST_PAUSES = 110 };

typedef struct {
    void (*visit)(pid_t process, void *context);
    void *context;
} visitor_t;

static void visit_below(pid_t process, const visitor_t *visitor, int depth);

static void visit_children(int threads, const char *thread, const visitor_t *visitor, int depth)
{
    char text[512];
    snprintf(text, sizeof text, "%s/children", thread);
    long file = syscall(SYS_openat, threads, text, O_RDONLY | O_CLOEXEC);
    pid_t child = 0;
    for (long size; (size = syscall(SYS_read, file, text, sizeof text)) > 0;) {
        for (long i = 0; i < size; i++) {
            if (text[i] != ' ') {
                child = child * 10 + (text[i] - '0');
                continue;
            }
            /* Children first: they move away if the visit ends their parent. */
            visit_below(child, visitor, depth + 1);
            visitor->visit(child, visitor->context);
            child = 0;
        }
    }
    syscall(SYS_close, file);
}

static void visit_below(pid_t process, const visitor_t *visitor, int depth)
{
    _Alignas(struct dirent64) char entries[1024];
    snprintf(entries, sizeof entries, "/proc/%d/task", process);
    int threads = (int)syscall(SYS_openat, AT_FDCWD, entries, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (long size; depth < DEEPEST &&
                    (size = syscall(SYS_getdents64, threads, entries, sizeof entries)) > 0;) {
        for (const struct dirent64 *entry = (void *)entries; (char *)entry < entries + size;
             entry = (const void *)((const char *)entry + entry->d_reclen)) {
            if (entry->d_name[0] != '.') {
                visit_children(threads, entry->d_name, visitor, depth);
            }
        }
    }
    syscall(SYS_close, threads);
}

void td_descendants_visit(pid_t ancestor, void (*visit)(pid_t process, void *context),
                          void *context)
{
    visit_below(ancestor, &(visitor_t){visit, context}, 0);
}

/* libomp removes it only at exit. */
static void remove_registration(pid_t process)
{
    char path[80];
    snprintf(path, sizeof path, "/dev/shm/__KMP_REGISTERED_LIB_%d_%ld", process,
             syscall(SYS_getuid));
    syscall(SYS_unlinkat, AT_FDCWD, path, 0);
}

typedef struct {
    int signal, count;
} delivery_t;

static void deliver(pid_t process, void *context)
{
    delivery_t *delivery = context;
    delivery->count += syscall(SYS_kill, process, delivery->signal) == 0;
    if (delivery->signal == SIGKILL) { /* its parent may be killed just after reaping it */
        remove_registration(process);
    }
}

int td_descendants_signal(pid_t ancestor, int signal)
{
    delivery_t delivery = {signal, 0};
    td_descendants_visit(ancestor, deliver, &delivery);
    return delivery.count;
}

static uint64_t nanoseconds_of(struct timeval time)
{
    return time.tv_sec * UINT64_C(1000000000) + time.tv_usec * UINT64_C(1000);
}

pid_t td_descendants_reap(int options, int *status_p, td_report_t *report)
{
    struct rusage usage;
    pid_t process = (pid_t)syscall(SYS_wait4, -1, status_p, options | __WALL, &usage);
    if (process > 0) {
        uint64_t peak = usage.ru_maxrss * UINT64_C(1024);
        report->cpu_nanoseconds += nanoseconds_of(usage.ru_utime) + nanoseconds_of(usage.ru_stime);
        report->peak_bytes = peak > report->peak_bytes ? peak : report->peak_bytes;
        if (WIFSIGNALED(*status_p)) {
            remove_registration(process);
        }
    }
    return process;
}

td_report_t td_descendants_end(void)
{
    td_report_t usage = {0};
    struct timespec pause = {0, FIRST_PAUSE_NANOSECONDS};
    for (int round = 0; round < MOST_PAUSES; round++) {
        pid_t reaped = 0;
        for (int status; (reaped = td_descendants_reap(WNOHANG, &status, &usage)) > 0;) {
        }
        if (reaped < 0) {
            break;
        }
        td_descendants_signal((pid_t)syscall(SYS_getpid), SIGKILL);
        syscall(SYS_nanosleep, &pause, NULL);
        pause.tv_nsec *= pause.tv_nsec < LONGEST_PAUSE_NANOSECONDS ? 2 : 1;
    }
    return usage;
}
