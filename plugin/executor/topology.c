#include "executor/topology.h"

#include "cuda/driver.h"
#include "executor/numbering.h"
#include "support/hash.h"
#include "support/log.h"
#include "support/redirect.h"
#include "support/sanitizer.h"
#include "llvm/stock.h"

#include <dirent.h>
#include <errno.h>
#include <hwloc/glibc-sched.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Confinement keeps libomp's binding within the rank's share of the node.
 *
 * With OMP_PROC_BIND or OMP_PLACES, libomp counts its places from the first CPU that it may use.
 * Ranks that the launcher has not bound apart would all put their first thread there.
 */

static const cpu_set_t *_Atomic own_share;

/* Equal in processes whose libomp binds its threads alike; 0 if it binds none. */
static uint64_t binding_key(void)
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

void td_topology_bind(const cpu_set_t *cpus)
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

/* Once. Moves the threads that are outside the share, and those that would be bound there later.
 * A libomp that has not yet looked at the CPUs makes its places from the share. */
static void confine(const cpu_set_t *share)
{
    if (names_cpus()) {
        omp_get_num_places(); /* later, it would warn of those that it may not use */
    }
    own_share = share;
    td_redirect_call(td_stock.libomp, "syscall", (void (*)(void))confine_system_call);
    move_threads();
}

/* ---- The division of the node ---- */

static cpu_set_t allowed;
static const td_layout_t *_Atomic current;

void td_topology_init(void)
{
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
        td_fatal("cannot read the CPU binding (at most %d CPUs a node are supported): %s",
                 CPU_SETSIZE, strerror(errno));
    }
}

/* Emulated accelerators take the place of the GPUs, and are each rank's own. */
static int real_gpu_count(void)
{
    return td_config.emulated_accelerators > 0 ? 0 : td_cuda_gpus()->count;
}

td_member_t td_topology_member(void)
{
    td_member_t member = {
        .allowed = allowed, .binding_key = binding_key(), .quota = td_process_cpu_quota()};
    if (real_gpu_count() > 0 && current == NULL) {
        member.gpu_key = td_hash(td_cuda_gpus()->gpus, real_gpu_count() * sizeof(td_gpu_t));
    }
    return member;
}

static cpu_set_t cpus_near(hwloc_topology_t topology, int gpu)
{
    hwloc_obj_t card =
        gpu < real_gpu_count()
            ? hwloc_get_pcidev_by_busidstring(topology, td_cuda_gpus()->gpus[gpu].bus_id)
            : NULL;
    hwloc_obj_t place =
        card != NULL ? hwloc_get_non_io_ancestor_obj(topology, card) : hwloc_get_root_obj(topology);
    cpu_set_t cpus;
    hwloc_cpuset_to_glibc_sched_affinity(topology, place->cpuset, &cpus, sizeof cpus);
    return cpus;
}

hwloc_topology_t td_topology_load(void)
{
    hwloc_topology_t topology = NULL;
    td_sanitizer_ignore_leaks(); /* of hwloc's plugins */
    if (hwloc_topology_init(&topology) != 0 ||
        (real_gpu_count() > 0 && hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE,
                                                                HWLOC_TYPE_FILTER_KEEP_ALL) != 0) ||
        hwloc_topology_load(topology) != 0) {
        td_fatal("hwloc cannot read the machine's topology: %s", strerror(errno));
    }
    td_sanitizer_heed_leaks();
    return topology;
}

static td_layout_t *plan(hwloc_topology_t topology, const td_member_t *members, int ranks, int self)
{
    cpu_set_t near[TD_MAX_DEVICES];
    td_node_t node = {
        members, ranks, self, near, real_gpu_count() + (int)td_config.emulated_accelerators, 0};
    for (int gpu = 0; gpu < node.gpus; gpu++) {
        near[gpu] = cpus_near(topology, gpu);
        node.unusable |= (uint64_t)(gpu < real_gpu_count() && td_numbering_rules_out(gpu)) << gpu;
    }
    td_layout_t *layout = td_placement_plan(topology, &node, &td_config);
    if (layout == NULL) {
        _exit(EXIT_FAILURE);
    }
    return layout;
}

void td_topology_divide(hwloc_topology_t topology, const td_member_t *members, int ranks, int self)
{
    current = plan(topology, members, ranks, self);
    if (current->is_confined && td_stock.libomp != NULL) {
        confine(&current->share);
    }
}

const td_layout_t *td_topology_layout(void)
{
    if (current == NULL) {
        hwloc_topology_t topology = td_topology_load();
        td_layout_t *alone = plan(
            topology, &(td_member_t){.allowed = allowed, .quota = td_process_cpu_quota()}, 1, 0);
        hwloc_topology_destroy(topology);
        if (!atomic_compare_exchange_strong(&current, &(const td_layout_t *){NULL}, alone)) {
            free(alone);
        }
    }
    return current;
}

bool td_topology_is_settled(void)
{
    return current != NULL;
}

char *td_topology_describe(const cpu_set_t *cpus)
{
    char *text = NULL;
    hwloc_bitmap_t bitmap = hwloc_bitmap_alloc();
    hwloc_cpuset_from_glibc_sched_affinity(NULL, bitmap, cpus, sizeof *cpus);
    hwloc_bitmap_list_asprintf(&text, bitmap);
    hwloc_bitmap_free(bitmap);
    return text;
}
