#include "support/process.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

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

typedef void visit_t(const char *folder, bool is_unified, void *context);

static bool lists(const char *controllers, const char *controller)
{
    size_t length = strlen(controller);
    for (const char *at = controllers; *at != '\0'; at += strcspn(at, ","), at += *at == ',') {
        if (strncmp(at, controller, length) == 0 && strchr(",", at[length]) != NULL) {
            return true;
        }
    }
    return false;
}

/* Batch systems set their limits on an ancestor of the process's group, so all are visited. */
static void visit_groups(const char *controller, visit_t *visit, void *context)
{
    FILE *groups = fopen("/proc/self/cgroup", "re");
    char line[PATH_MAX / 2], folder[PATH_MAX];
    while (groups != NULL && fgets(line, sizeof line, groups) != NULL) {
        char *group = line;
        strsep(&group, ":");
        const char *controllers = strsep(&group, ":");
        if (group == NULL || (*controllers != '\0' && !lists(controllers, controller))) {
            continue;
        }
        bool is_unified = *controllers == '\0';
        int mount = snprintf(folder, sizeof folder, "/sys/fs/cgroup%s%s", is_unified ? "" : "/",
                             is_unified ? "" : controller);
        strncat(folder, group, strcspn(group, "\n"));
        while (strlen(folder) >= (size_t)mount) {
            visit(folder, is_unified, context);
            *strrchr(folder, '/') = '\0';
        }
    }
    if (groups != NULL) {
        fclose(groups);
    }
}

static void limit_room(const char *folder, bool is_unified, void *context)
{
    size_t *room = context;
    size_t limit =
        read_number(folder, is_unified ? "memory.max" : "memory.limit_in_bytes", "", SIZE_MAX);
    size_t usage =
        read_number(folder, is_unified ? "memory.current" : "memory.usage_in_bytes", "", 0);
    size_t cache = read_number(folder, "memory.stat",
                               is_unified ? "inactive_file " : "total_inactive_file ", 0);
    size_t used = usage > cache ? usage - cache : 0;
    size_t left = limit > used ? limit - used : 0;
    *room = left < *room ? left : *room;
}

size_t td_process_free_memory(void)
{
    size_t room = read_number("/proc", "meminfo", "MemAvailable:", SIZE_MAX / 1024) * 1024;
    visit_groups("memory", limit_room, &room);
    return room;
}

/* No limit reads "max" in the unified hierarchy, and -1 in the other. */
static void limit_cpus(const char *folder, bool is_unified, void *context)
{
    td_quota_t *quota = context;
    size_t time = read_number(folder, is_unified ? "cpu.max" : "cpu.cfs_quota_us", "", SIZE_MAX);
    char key[32]; /* cpu.max holds the period after the time */
    snprintf(key, sizeof key, "%zu ", time);
    size_t period = is_unified ? read_number(folder, "cpu.max", key, 0)
                               : read_number(folder, "cpu.cfs_period_us", "", 0);
    struct stat group;
    if (time == SIZE_MAX || period == 0 || time / period >= INT_MAX || stat(folder, &group) != 0) {
        return;
    }
    int cpus = (int)((time + period - 1) / period);
    if (quota->cpus == 0 || cpus <= quota->cpus) {
        *quota = (td_quota_t){cpus, group.st_ino};
    }
}

td_quota_t td_process_cpu_quota(void)
{
    td_quota_t quota = {0};
    visit_groups("cpu", limit_cpus, &quota);
    return quota;
}

int td_process_file_owner(void)
{
    return access("/proc/self/exe", F_OK) == 0 ? getpid() : gettid();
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

/* The number in the first of these variables that is set. The list ends with NULL. */
static long first_number(const char *const *names, long absent)
{
    const char *text = NULL;
    while (*names != NULL && text == NULL) {
        text = getenv(*names++);
    }
    return text != NULL ? strtol(text, NULL, 10) : absent;
}

bool td_process_is_one_of_many_ranks(void)
{
    static const char *const sizes[] = {"PMI_SIZE", "OMPI_COMM_WORLD_SIZE", NULL};
    /* These launchers tell the size only to MPI. */
    bool is_untold = getenv("PMIX_RANK") != NULL || getenv("PMI_PORT") != NULL;
    return first_number(sizes, is_untold ? LONG_MAX : 1) > 1;
}

long td_process_launched_ranks(void)
{
    static const char *const sizes[] = {"PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS",
                                        NULL};
    return first_number(sizes, 0);
}

bool td_process_is_first_rank(void)
{
    static const char *const ranks[] = {"PMI_RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_ID",
                                        NULL};
    return first_number(ranks, td_process_is_one_of_many_ranks() ? 1 : 0) == 0;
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
