#include "support/census.h"

#include "support/log.h"
#include "support/thread.h"

#include <dirent.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    pid_t *ids;
    size_t count;
} threads_t;

typedef struct {
    bool is_zombie;
    int threads; /* of the process; 0 if the thread is gone */
    uint64_t blocked;
} status_t;

static atomic_uint entered, left;
static threads_t elders, adopted;

void td_census_enter(void)
{
    entered++;
}

void td_census_leave(void)
{
    left++;
}

void td_census_reset(void)
{
    entered = left = 0;
    adopted.count = 0;
}

static threads_t list_threads(void)
{
    threads_t threads = {0};
    DIR *folder = opendir("/proc/self/task");
    for (const struct dirent *entry = NULL; folder != NULL && (entry = readdir(folder)) != NULL;) {
        if (entry->d_name[0] != '.') {
            threads.ids = td_reallocate(threads.ids, (threads.count + 1) * sizeof *threads.ids);
            threads.ids[threads.count++] = (pid_t)strtol(entry->d_name, NULL, 10);
        }
    }
    if (folder != NULL) {
        closedir(folder);
    }
    return threads;
}

static status_t read_status(const char *path)
{
    status_t status = {0};
    char line[128];
    FILE *file = fopen(path, "re");
    while (file != NULL && fgets(line, sizeof line, file) != NULL) {
        char *value = line;
        const char *key = strsep(&value, "\t");
        if (value != NULL && strcmp(key, "State:") == 0) {
            status.is_zombie = *value == 'Z';
        } else if (value != NULL && strcmp(key, "Threads:") == 0) {
            status.threads = (int)strtol(value, NULL, 10);
        } else if (value != NULL && strcmp(key, "SigBlk:") == 0) {
            status.blocked = strtoull(value, NULL, 16);
        }
    }
    if (file != NULL) {
        fclose(file);
    }
    return status;
}

static bool has_our_mask(pid_t thread)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/status", thread);
    uint64_t blocked = read_status(path).blocked;
    sigset_t mask = td_thread_mask();
    bool is_same = true;
    for (int signal = 1; signal <= SIGSYS; signal++) {
        is_same &= signal == SIGKILL || signal == SIGSTOP ||
                   (int)(blocked >> (signal - 1) & 1) == sigismember(&mask, signal);
    }
    return is_same;
}

void td_census_begin_adoption(void)
{
    elders = list_threads();
}

static bool is_elder(pid_t thread)
{
    for (size_t i = 0; i < elders.count; i++) {
        if (elders.ids[i] == thread) {
            return true;
        }
    }
    return false;
}

void td_census_end_adoption(void)
{
    threads_t all = list_threads(), new = {all.ids, 0};
    for (size_t i = 0; i < all.count; i++) {
        if (!is_elder(all.ids[i]) && has_our_mask(all.ids[i])) {
            new.ids[new.count++] = all.ids[i];
        }
    }
    free(elders.ids);
    adopted = new;
}

/* Linux's count is of one moment, unlike its list. A servant is taken off only if it was there both
 * before and after that moment. */
int td_census_count_program(void)
{
    unsigned servants = entered;
    status_t process = read_status("/proc/self/status");
    servants -= left;
    for (size_t i = 0; i < adopted.count; i++) {
        servants += has_our_mask(adopted.ids[i]);
    }
    return process.threads > 0 ? process.threads - process.is_zombie - (int)servants : INT_MAX;
}

bool td_census_is_deaf(void)
{
    threads_t all = list_threads();
    bool is_deaf = all.count > 0;
    for (size_t i = 0; i < all.count && is_deaf; i++) {
        is_deaf = all.ids[i] == getpid() || has_our_mask(all.ids[i]);
    }
    free(all.ids);
    return is_deaf;
}
