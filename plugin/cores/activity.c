#include "cores/activity.h"

#include "support/array.h"
#include "support/lock.h"
#include "support/sleep.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define THREADS "/proc/self/task"

typedef struct {
    pid_t id;
    td_time_t time; /* on a CPU, when it was last seen asleep; or negative */
    bool is_runtime;
} thread_t;

static td_lock_t lock = TD_LOCK(TD_LOCK_LEAF); /* guards the list of threads */
static TD_ARRAY(thread_t) threads;

static bool list_threads(void)
{
    DIR *folder = opendir(THREADS);
    threads.count = 0;
    for (const struct dirent *entry = NULL; folder != NULL && (entry = readdir(folder)) != NULL;) {
        if (entry->d_name[0] != '.') {
            TD_ARRAY_PUSH(&threads, (thread_t){(pid_t)strtol(entry->d_name, NULL, 10), -1, false});
        }
    }
    return folder != NULL && closedir(folder) == 0;
}

/* Negative if the thread has ended. The clock's number is the one that glibc would compute. */
static td_time_t time_of(pid_t thread)
{
    struct timespec time;
    return clock_gettime((clockid_t)(~(unsigned)thread << 3 | 6), &time) == 0
               ? time.tv_sec * TD_SECOND + time.tv_nsec
               : -1;
}

/* The line has the thread's number, its name in parentheses, its state, and then numbers. Returns
 * the CPU of a runnable thread, and otherwise -1. */
static int read_state(thread_t *thread)
{
    enum { FROM_NAME_TO_CPU = 37 };
    char path[48], line[512] = "";
    snprintf(path, sizeof path, THREADS "/%d/stat", thread->id);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        // NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): /proc never blocks
        ssize_t size = read(file, line, sizeof line - 1);
        line[size > 0 ? size : 0] = '\0';
        close(file);
    }
    thread->is_runtime = strstr(line, " (td-") != NULL;
    const char *field = strrchr(line, ')');
    field = field != NULL && strncmp(field, ") R", strlen(") R")) == 0 ? field : NULL;
    for (int i = 0; i < FROM_NAME_TO_CPU && field != NULL; i++) {
        field = strchr(field + 1, ' ');
    }
    return field != NULL ? (int)strtol(field, NULL, 10) : -1;
}

/* False if a thread has ended, since another may have taken its place. */
static bool survey(td_activity_t *activity, bool includes_runtime)
{
    bool is_complete = true;
    pid_t self = gettid();
    *activity = (td_activity_t){0};
    for (thread_t *thread = threads.items; thread < threads.items + threads.count; thread++) {
        td_time_t time = time_of(thread->id);
        is_complete &= time >= 0;
        if (time == thread->time || thread->id == self ||
            (thread->is_runtime && !includes_runtime)) {
            continue;
        }
        int cpu = read_state(thread);
        thread->time = cpu < 0 ? time : -1;
        if (cpu >= 0 && (includes_runtime || !thread->is_runtime)) {
            activity->threads += !thread->is_runtime;
            CPU_SET(cpu, &activity->cpus);
        }
    }
    return is_complete;
}

td_activity_t td_activity_of_others(bool includes_runtime)
{
    int program_errno = errno;
    td_activity_t activity;
    struct stat folder;
    td_lock(&lock);
    /* The folder has a link for each thread, and the usual two. */
    if (stat(THREADS, &folder) != 0 || folder.st_nlink != threads.count + 2 ||
        !survey(&activity, includes_runtime)) {
        bool is_listed = list_threads();
        survey(&activity, includes_runtime);
        activity.threads += is_listed ? 0 : CPU_SETSIZE;
    }
    td_unlock(&lock);
    errno = program_errno;
    return activity;
}
