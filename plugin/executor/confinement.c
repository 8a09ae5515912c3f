#include "executor/confinement.h"

#include "support/hash.h"
#include "support/redirect.h"
#include "llvm/stock.h"

#include <dirent.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const cpu_set_t *_Atomic own_share;

uint64_t td_confinement_key(void)
{
    static const char *const names[] = {"OMP_PROC_BIND", "OMP_PLACES", "KMP_AFFINITY",
                                        "GOMP_CPU_AFFINITY"};
    uint64_t key = 0;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *value = getenv(names[i]);
        if (value != NULL && *value != '\0' && strcasecmp(value, "false") != 0) {
            key = 31 * key + td_hash(value, strlen(value));
        }
    }
    return key;
}

static bool is_within_share(const cpu_set_t *cpus)
{
    cpu_set_t common;
    CPU_AND(&common, cpus, own_share);
    return CPU_EQUAL(&common, cpus);
}

void td_confinement_bind(const cpu_set_t *cpus)
{
    sched_setaffinity(0, sizeof *cpus,
                      own_share == NULL || is_within_share(cpus) ? cpus : own_share);
}

/* libomp binds through syscall(), whose arguments are at most six words. */
static long confine_system_call(long number, ...)
{
    long words[6];
    va_list list;
    va_start(list, number);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        words[i] = va_arg(list, long);
    }
    va_end(list);
    if (number == SYS_sched_setaffinity && words[2] != 0) {
        cpu_set_t cpus;
        CPU_ZERO(&cpus);
        memcpy(&cpus, (void *)words[2],
               (size_t)words[1] < sizeof cpus ? (size_t)words[1] : sizeof cpus);
        if (!is_within_share(&cpus)) {
            return sched_setaffinity((pid_t)words[0], sizeof cpus, own_share);
        }
    }
    return syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

static void move_threads(void)
{
    DIR *threads = opendir("/proc/self/task");
    for (const struct dirent *entry = NULL; threads != NULL && (entry = readdir(threads));) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        cpu_set_t cpus;
        if (sched_getaffinity(thread, sizeof cpus, &cpus) == 0 && !is_within_share(&cpus)) {
            sched_setaffinity(thread, sizeof cpus, own_share);
        }
    }
    if (threads != NULL) {
        closedir(threads);
    }
}

static bool names_cpus(void)
{
    const char *places = getenv("OMP_PLACES"), *affinity = getenv("KMP_AFFINITY");
    return getenv("GOMP_CPU_AFFINITY") != NULL ||
           (affinity != NULL && strcasestr(affinity, "proclist") != NULL) ||
           (places != NULL && strspn(places, " !{0123456789") > strspn(places, " "));
}

void td_confinement_begin(const cpu_set_t *share)
{
    if (names_cpus()) {
        omp_get_num_places(); /* later, it would warn of those that it may not use */
    }
    own_share = share;
    td_redirect_call(td_stock.libomp, "syscall", (void (*)(void))confine_system_call);
    move_threads();
}
