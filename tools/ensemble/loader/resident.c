#include "resident.h"

#include "server/descendants.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *file, *key; /* of a line in /proc, in KiB */
    uint64_t bytes;
} sum_t;

static void add(pid_t process, void *context)
{
    sum_t *sum = context;
    char text[256];
    snprintf(text, sizeof text, "/proc/%d/%s", process, sum->file);
    FILE *file = fopen(text, "re");
    if (file == NULL) {
        return;
    }
    while (fgets(text, sizeof text, file) != NULL) {
        if (strncmp(text, sum->key, strlen(sum->key)) == 0) {
            sum->bytes += strtoull(text + strlen(sum->key), NULL, 10) << 10;
        }
    }
    fclose(file);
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
