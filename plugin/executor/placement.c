#include "executor/placement.h"

#include "support/log.h"

#include <hwloc/glibc-sched.h>
#include <limits.h>
#include <stdlib.h>

static cpu_set_t both(const cpu_set_t *a, const cpu_set_t *b)
{
    cpu_set_t common;
    CPU_AND(&common, a, b);
    return common;
}

static bool meet(const cpu_set_t *a, const cpu_set_t *b)
{
    cpu_set_t common = both(a, b);
    return CPU_COUNT(&common) > 0;
}

static cpu_set_t cpus_of(hwloc_topology_t topology, hwloc_obj_t object)
{
    cpu_set_t cpus;
    hwloc_cpuset_to_glibc_sched_affinity(topology, object->cpuset, &cpus, sizeof cpus);
    return cpus;
}

/* Fills in the parts of the CPUs that lie in each core or PU, neighbours next to each other. */
static int split(hwloc_topology_t topology, hwloc_obj_type_t type, const cpu_set_t *cpus,
                 cpu_set_t *parts)
{
    int count = 0;
    for (hwloc_obj_t unit = NULL; (unit = hwloc_get_next_obj_by_type(topology, type, unit));) {
        cpu_set_t all = cpus_of(topology, unit);
        if (meet(&all, cpus)) {
            parts[count++] = both(&all, cpus);
        }
    }
    return count;
}

typedef struct {
    cpu_set_t cpus;
    bool is_crowded;
} share_t;

static share_t share_of(hwloc_topology_t topology, const td_node_t *node, int rank)
{
    const cpu_set_t *own = &node->members[rank].allowed;
    int sharers = 0, position = 0;
    for (int other = 0; other < node->ranks; other++) {
        bool is_same = CPU_EQUAL(&node->members[other].allowed, own);
        sharers += is_same;
        position += is_same && other < rank;
    }
    cpu_set_t parts[CPU_COUNT(own)];
    int count = split(topology, HWLOC_OBJ_CORE, own, parts);
    count = count >= sharers ? count : split(topology, HWLOC_OBJ_PU, own, parts);
    share_t share = {.cpus = *own, .is_crowded = count < sharers};
    if (!share.is_crowded) {
        CPU_ZERO(&share.cpus);
        for (int i = 0; i < count; i++) {
            if (i * sharers / count == position) {
                CPU_OR(&share.cpus, &share.cpus, &parts[i]);
            }
        }
    }
    return share;
}

enum { SAME_CPUS, SAME_SOCKET, SAME_NODE, DISTANCES };

static int distance(hwloc_topology_t topology, const cpu_set_t *a, const cpu_set_t *b)
{
    if (meet(a, b)) {
        return SAME_CPUS;
    }
    hwloc_obj_t socket = NULL;
    while ((socket = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PACKAGE, socket)) != NULL) {
        cpu_set_t cpus = cpus_of(topology, socket);
        if (meet(&cpus, a) && meet(&cpus, b)) {
            return SAME_SOCKET;
        }
    }
    return SAME_NODE;
}

/* Gives each of the many a partner among the few: evenly first of all, and then close by. */
static void pair_up(hwloc_topology_t topology, const cpu_set_t *many, int many_count,
                    const cpu_set_t *few, int few_count, int *partners)
{
    int *taken = td_allocate_zeroed(few_count, sizeof *taken);
    for (int i = 0; i < many_count; i++) {
        partners[i] = -1;
    }
    for (int pass = 0; pass < 2 * DISTANCES; pass++) {
        int quota = many_count / few_count + pass / DISTANCES;
        for (int i = 0; i < many_count; i++) {
            for (int j = 0; j < few_count && partners[i] < 0; j++) {
                if (taken[j] < quota && distance(topology, &many[i], &few[j]) <= pass % DISTANCES) {
                    partners[i] = j;
                    taken[j]++;
                }
            }
        }
    }
    free(taken);
}

static int grant_gpus(hwloc_topology_t topology, const td_node_t *node, td_grant_t *grants)
{
    uint64_t key = node->members[node->self].gpu_key;
    cpu_set_t shares[node->ranks];
    int ranks = 0, self = 0, count = 0;
    for (int rank = 0; rank < node->ranks && node->gpus > 0; rank++) {
        if (rank == node->self || (key != 0 && node->members[rank].gpu_key == key)) {
            self = rank == node->self ? ranks : self;
            shares[ranks++] = share_of(topology, node, rank).cpus;
        }
    }
    if (ranks == 0) {
        return 0;
    }
    int partners[ranks + node->gpus];
    if (ranks > node->gpus) {
        pair_up(topology, shares, ranks, node->near, node->gpus, partners);
        grants[0] = (td_grant_t){.gpu = partners[self]};
        for (int rank = 0; rank < ranks; rank++) {
            grants[0].sharers += partners[rank] == partners[self];
        }
        return 1;
    }
    pair_up(topology, node->near, node->gpus, shares, ranks, partners);
    for (int gpu = 0; gpu < node->gpus; gpu++) {
        if (partners[gpu] == self) {
            grants[count++] = (td_grant_t){gpu, 1};
        }
    }
    return count;
}

static cpu_set_t nearest(const cpu_set_t *cpus, const cpu_set_t *near)
{
    return meet(cpus, near) ? both(cpus, near) : *cpus;
}

/* An accelerator waits while its executor copies, so each executor gets a core of its own if that
 * leaves the CPU's kernels at least half. */
static void place_by_default(hwloc_topology_t topology, const td_node_t *node, int per_device,
                             td_layout_t *layout)
{
    const cpu_set_t share = layout->team;
    cpu_set_t cores[CPU_COUNT(&share)];
    int executors = layout->accelerators * per_device;
    bool reserves = split(topology, HWLOC_OBJ_CORE, &share, cores) >= 2 * executors;
    for (int i = 0; i < executors; i++) {
        int gpu = layout->grants[i / per_device].gpu;
        layout->executors[i] = nearest(&share, &node->near[gpu]);
        bool will_start = (node->unusable >> gpu & 1) == 0;
        cpu_set_t unused = both(&layout->team, &layout->executors[i]);
        int count = reserves && will_start ? split(topology, HWLOC_OBJ_CORE, &unused, cores) : 0;
        if (count > 0) {
            layout->executors[i] = cores[count - 1];
            CPU_XOR(&layout->team, &layout->team, &cores[count - 1]);
        }
    }
    layout->cpu_executor = layout->team;
    layout->scheduler = executors > 0 ? nearest(&share, &node->near[layout->grants[0].gpu]) : share;
}

/* The index counts within the rank's CPUs, and wraps around. */
static void add_cpu(cpu_set_t *cpus, const cpu_set_t *allowed, int64_t index)
{
    index %= CPU_COUNT(allowed);
    for (int cpu = 0; index >= 0; cpu++) {
        if (CPU_ISSET(cpu, allowed) && index-- == 0) {
            CPU_SET(cpu, cpus);
        }
    }
}

static cpu_set_t one_cpu(const td_layout_t *layout, int64_t index)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    add_cpu(&cpus, &layout->allowed, index);
    return cpus;
}

/* One thread is both progress thread and receiver, and gets the CPUs of both. */
static void place_scheduler(td_layout_t *layout, int64_t scheduler, int64_t receiver)
{
    layout->scheduler = one_cpu(layout, scheduler);
    add_cpu(&layout->scheduler, &layout->allowed, receiver);
}

static void place_on_range(const td_config_t *config, td_layout_t *layout)
{
    int64_t executors = layout->accelerators * config->executors_per_device;
    place_scheduler(layout, 0, 1);
    for (int64_t i = 0; i < executors; i++) {
        layout->executors[i] = one_cpu(layout, 2 + i % config->executor_cpus);
    }
    layout->cpu_executor = one_cpu(layout, 2 + executors % config->executor_cpus);
}

static bool place_as_listed(const td_config_t *config, td_layout_t *layout)
{
    const int64_t *list = config->management, count = config->management_count;
    for (int64_t i = 0; i < count; i++) {
        if (list[i] >= CPU_COUNT(&layout->allowed)) {
            td_note("error: TD_MANAGEMENT names CPU %lld, but this rank's CPUs count from 0 to %d",
                    (long long)list[i], CPU_COUNT(&layout->allowed) - 1);
            return false;
        }
    }
    int64_t listed = count - 3, per_device = config->executors_per_device;
    if (layout->accelerators > 0 && (listed == 0 || listed % layout->accelerators != 0)) {
        td_note(
            "error: TD_MANAGEMENT takes the scheduler, the receiver, equally many executors for "
            "each of this rank's %d accelerators, and the CPU executor; it lists %d CPUs",
            layout->accelerators, (int)count);
        return false;
    }
    place_scheduler(layout, list[0], list[1]);
    for (int64_t i = 0; i < layout->accelerators * per_device; i++) {
        int64_t each = listed / layout->accelerators;
        layout->executors[i] =
            one_cpu(layout, list[2 + i / per_device * each + i % per_device % each]);
    }
    layout->cpu_executor = one_cpu(layout, list[count - 1]);
    return true;
}

static int least(int a, int b)
{
    return a < b ? a : b;
}

static int share_of_quota(const td_node_t *node)
{
    td_quota_t own = node->members[node->self].quota;
    int sharers = 0, position = 0;
    for (int other = 0; other < node->ranks; other++) {
        bool is_same = node->members[other].quota.group == own.group;
        sharers += is_same;
        position += is_same && other < node->self;
    }
    return own.cpus > 0 ? (own.cpus + sharers - 1 - position) / sharers : INT_MAX;
}

static bool binds_like_another(const td_node_t *node)
{
    const td_member_t *own = &node->members[node->self];
    for (const td_member_t *other = node->members; other < node->members + node->ranks; other++) {
        if (other != own && own->binding_key != 0 && other->binding_key == own->binding_key &&
            CPU_EQUAL(&other->allowed, &own->allowed)) {
            return true;
        }
    }
    return false;
}

static void list_other_gpus(int gpus, td_layout_t *layout)
{
    uint64_t own = 0;
    for (int i = 0; i < layout->accelerators; i++) {
        own |= UINT64_C(1) << layout->grants[i].gpu;
    }
    for (int gpu = 0, next = layout->accelerators; gpu < gpus; gpu++) {
        if ((own >> gpu & 1) == 0) {
            layout->grants[next++] = (td_grant_t){gpu, 1};
        }
    }
}

td_layout_t *td_placement_plan(hwloc_topology_t topology, const td_node_t *node,
                               const td_config_t *config)
{
    td_layout_t *layout = td_allocate_zeroed(
        1, sizeof *layout + node->gpus * config->executors_per_device * sizeof(cpu_set_t));
    share_t share = share_of(topology, node, node->self);
    layout->allowed = node->members[node->self].allowed;
    layout->team = share.cpus;
    layout->accelerators = grant_gpus(topology, node, layout->grants);
    list_other_gpus(node->gpus, layout);
    if (config->management_count > 0) {
        if (!place_as_listed(config, layout)) {
            free(layout);
            return NULL;
        }
    } else if (config->executor_cpus != TD_AUTO) {
        place_on_range(config, layout);
    } else {
        place_by_default(topology, node, (int)config->executors_per_device, layout);
    }
    int quota = share_of_quota(node);
    layout->own_cpus = share.is_crowded ? 0 : least(CPU_COUNT(&share.cpus), quota);
    layout->threads = layout->own_cpus > 0 ? least(CPU_COUNT(&layout->team), quota) : 1;
    layout->share = share.cpus;
    layout->is_confined = binds_like_another(node);
    return layout;
}
