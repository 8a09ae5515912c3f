#include "resident.h"

#include "server/descendants.h"
#include "support/array.h"

#include <glob.h>
#include <linux/kcmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct {
    pid_t pid;
    uint64_t bytes;
} holder_t;

typedef TD_ARRAY(holder_t) holders_t;

/* The number in a line of a file in /proc. Returns whether it has that line. */
static bool read_from(const char *folder, const char *name, const char *key, uint64_t *number_p)
{
    char text[256];
    snprintf(text, sizeof text, "%s/%s", folder, name);
    FILE *file = fopen(text, "re");
    if (file == NULL) {
        return false;
    }
    bool is_found = false;
    while (!is_found && fgets(text, sizeof text, file) != NULL) {
        is_found = strncmp(text, key, strlen(key)) == 0;
    }
    fclose(file);
    *number_p = is_found ? strtoull(text + strlen(key), NULL, 10) : 0;
    return is_found;
}

/* The first thread has no memory if it has ended before the others. */
static uint64_t read_number(pid_t process, const char *name, const char *key)
{
    uint64_t number = 0;
    char pattern[64];
    snprintf(pattern, sizeof pattern, "/proc/%d", process);
    if (read_from(pattern, name, key, &number)) {
        return number;
    }
    snprintf(pattern, sizeof pattern, "/proc/%d/task/*", process);
    glob_t threads = {0};
    glob(pattern, GLOB_NOSORT, NULL, &threads);
    for (size_t i = 0; i < threads.gl_pathc && !read_from(threads.gl_pathv[i], name, key, &number);
         i++) {
    }
    globfree(&threads);
    return number;
}

/* A child of vfork, as system() makes one, shows its parent's memory as its own. */
static void add_holder(pid_t process, void *holders)
{
    pid_t parent = (pid_t)read_number(process, "status", "PPid:");
    if (syscall(SYS_kcmp, process, parent, KCMP_VM, 0L, 0L) != 0) {
        TD_ARRAY_PUSH((holders_t *)holders, (holder_t){process, UINT64_MAX});
    }
}

/* Each counts with the least that it has shown so far. */
static uint64_t measure(holders_t *holders, const char *name, const char *key)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < holders->count; i++) {
        holder_t *holder = &holders->items[i];
        uint64_t bytes = read_number(holder->pid, name, key) << 10;
        sum += holder->bytes = MIN(holder->bytes, bytes);
    }
    return sum;
}

bool td_memory_exceeds(pid_t ancestor, uint64_t bytes)
{
    holders_t holders = {0};
    td_descendants_visit(ancestor, add_holder, &holders);
    bool exceeds = measure(&holders, "status", "VmRSS:") > bytes;
    /* For these, the kernel walks every page. In one pass, the share of a process that ends or
     * executes another program meanwhile could count for the others too. */
    for (int pass = 0; pass < 2 && exceeds; pass++) {
        exceeds = measure(&holders, "smaps_rollup", "Pss:") > bytes;
    }
    free(holders.items);
    return exceeds;
}
