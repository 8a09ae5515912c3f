#include "descendants.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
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

typedef struct {
    int signal, count;
} delivery_t;

static void deliver(pid_t process, void *context)
{
    delivery_t *delivery = context;
    delivery->count += syscall(SYS_kill, process, delivery->signal) == 0;
}

int td_descendants_signal(pid_t ancestor, int signal)
{
    delivery_t delivery = {signal, 0};
    td_descendants_visit(ancestor, deliver, &delivery);
    return delivery.count;
}

void td_descendants_end(void)
{
    struct timespec pause = {0, FIRST_PAUSE_NANOSECONDS};
    for (int round = 0; round < MOST_PAUSES; round++) {
        long reaped = 0;
        while ((reaped = syscall(SYS_wait4, -1, NULL, WNOHANG | __WALL, NULL)) > 0) {
        }
        if (reaped < 0) {
            return;
        }
        td_descendants_signal((pid_t)syscall(SYS_getpid), SIGKILL);
        syscall(SYS_nanosleep, &pause, NULL);
        pause.tv_nsec *= pause.tv_nsec < LONGEST_PAUSE_NANOSECONDS ? 2 : 1;
    }
}
