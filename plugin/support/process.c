#include "support/process.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

/* The number after the key, in a file of "key number" lines; "" is the key of a lone number. */
static size_t read_number(const char *folder, const char *name, const char *key, size_t absent)
{
    char text[PATH_MAX + 64];
    snprintf(text, sizeof text, "%s/%s", folder, name);
    FILE *file = fopen(text, "re");
    if (file == NULL) {
        return absent;
    }
    size_t number = absent, key_length = strlen(key);
    while (fgets(text, sizeof text, file) != NULL) {
        if (strncmp(text, key, key_length) == 0) {
            char *end = NULL;
            size_t found = strtoull(text + key_length, &end, 10);
            number = end != text + key_length ? found : absent;
            break;
        }
    }
    fclose(file);
    return number;
}

typedef struct {
    const char *marker, *mount, *limit, *usage, *reclaimable;
} hierarchy_t;

/* Batch systems set the limit on an ancestor of the process's group. */
static size_t least_room(const hierarchy_t *hierarchy, const char *group, size_t room)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%.*s", hierarchy->mount, (int)strcspn(group, "\n"), group);
    while (strlen(folder) >= strlen(hierarchy->mount)) {
        size_t limit = read_number(folder, hierarchy->limit, "", SIZE_MAX);
        size_t usage = read_number(folder, hierarchy->usage, "", 0);
        size_t cache = read_number(folder, "memory.stat", hierarchy->reclaimable, 0);
        size_t used = usage > cache ? usage - cache : 0;
        size_t left = limit > used ? limit - used : 0;
        room = left < room ? left : room;
        *strrchr(folder, '/') = '\0';
    }
    return room;
}

size_t td_process_free_memory(void)
{
    static const hierarchy_t hierarchies[] = {
        {"0::", "/sys/fs/cgroup", "memory.max", "memory.current", "inactive_file "},
        {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
         "total_inactive_file "},
    };
    size_t room = read_number("/proc", "meminfo", "MemAvailable:", SIZE_MAX / 1024) * 1024;
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (groups == NULL) {
        return room;
    }
    char line[PATH_MAX / 2];
    while (fgets(line, sizeof line, groups) != NULL) {
        for (size_t i = 0; i < sizeof hierarchies / sizeof *hierarchies; i++) {
            const char *marker = strstr(line, hierarchies[i].marker);
            if (marker != NULL) {
                room = least_room(&hierarchies[i], marker + strlen(hierarchies[i].marker), room);
            }
        }
    }
    fclose(groups);
    return room;
}

bool td_process_has_address(uintptr_t value)
{
    /* Counts and floating-point values need no system call: below 2^44 lies at most a program
     * that is not position-independent, and its heap. */
    uintptr_t page = getauxval(AT_PAGESZ);
    if (value >> 56 != 0 || (value >> 44 == 0 && value < getauxval(AT_PHDR))) {
        return false;
    }
    unsigned char resident = 0;
    return mincore((void *)(value & ~(page - 1)), 1, &resident) == 0;
}

bool td_process_is_one_of_many_ranks(void)
{
    static const char *const sizes[] = {"PMI_SIZE", "OMPI_COMM_WORLD_SIZE"};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        const char *size = getenv(sizes[i]);
        if (size != NULL) {
            return strtol(size, NULL, 10) > 1;
        }
    }
    /* These launchers tell the size only to MPI. */
    return getenv("PMIX_RANK") != NULL || getenv("PMI_PORT") != NULL;
}

long td_process_launched_ranks(void)
{
    static const char *const sizes[] = {"PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        const char *size = getenv(sizes[i]);
        if (size != NULL) {
            return strtol(size, NULL, 10);
        }
    }
    return 0;
}

bool td_process_is_first_of_many(void)
{
    static const char *const launchers[][2] = {{"PMI_SIZE", "PMI_RANK"},
                                               {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
                                               {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"}};
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++) {
        const char *size = getenv(launchers[i][0]), *rank = getenv(launchers[i][1]);
        if (size != NULL && rank != NULL) {
            return strtol(size, NULL, 10) > 1 && strcmp(rank, "0") == 0;
        }
    }
    return false;
}

bool td_process_is_first_rank(void)
{
    static const char *const ranks[] = {"PMI_RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_ID"};
    for (size_t i = 0; i < sizeof ranks / sizeof *ranks; i++) {
        const char *rank = getenv(ranks[i]);
        if (rank != NULL) {
            return strtol(rank, NULL, 10) == 0;
        }
    }
    return !td_process_is_one_of_many_ranks();
}
