#include "resident.h"

#include "server/descendants.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *file, *key; /* of a line in /proc, in KiB */
    uint64_t bytes;
} sum_t;

/* Returns whether the folder's thread has memory. */
static bool add_from(const char *folder, sum_t *sum)
{
    char text[256];
    snprintf(text, sizeof text, "%s/%s", folder, sum->file);
    FILE *file = fopen(text, "re");
    if (file == NULL) {
        return false;
    }
    bool is_found = false;
    while (!is_found && fgets(text, sizeof text, file) != NULL) {
        is_found = strncmp(text, sum->key, strlen(sum->key)) == 0;
    }
    fclose(file);
    sum->bytes += is_found ? strtoull(text + strlen(sum->key), NULL, 10) << 10 : 0;
    return is_found;
}

/* The first thread has none if it has ended before the others. */
static void add(pid_t process, void *sum)
{
    char pattern[64];
    snprintf(pattern, sizeof pattern, "/proc/%d", process);
    if (add_from(pattern, sum)) {
        return;
    }
    snprintf(pattern, sizeof pattern, "/proc/%d/task/*", process);
    glob_t threads = {0};
    glob(pattern, GLOB_NOSORT, NULL, &threads);
    for (size_t i = 0; i < threads.gl_pathc && !add_from(threads.gl_pathv[i], sum); i++) {
    }
    globfree(&threads);
}

static uint64_t sum_of(pid_t ancestor, const char *file, const char *key)
{
    sum_t sum = {file, key, 0};
    td_descendants_visit(ancestor, add, &sum);
    return sum.bytes;
}

bool td_memory_exceeds(pid_t ancestor, uint64_t bytes)
{
    /* For the second, the kernel walks every page. */
    return sum_of(ancestor, "status", "VmRSS:") > bytes &&
           sum_of(ancestor, "smaps_rollup", "Pss:") > bytes;
}
