#include "executor/topology.h"

#include "cuda/driver.h"
#include "executor/confinement.h"
#include "executor/numbering.h"
#include "support/hash.h"
#include "support/log.h"
#include "llvm/stock.h"

#include <errno.h>
#include <hwloc/glibc-sched.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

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
        .allowed = allowed, .binding_key = td_confinement_key(), .quota = td_process_cpu_quota()};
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
    if (hwloc_topology_init(&topology) != 0 ||
        (real_gpu_count() > 0 && hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE,
                                                                HWLOC_TYPE_FILTER_KEEP_ALL) != 0) ||
        hwloc_topology_load(topology) != 0) {
        td_fatal("hwloc cannot read the machine's topology: %s", strerror(errno));
    }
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
        td_confinement_begin(&current->share);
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

void td_topology_bind(const cpu_set_t *cpus)
{
    td_confinement_bind(cpus);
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
