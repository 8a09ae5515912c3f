#include "executor/topology.h"

#include "executor/placement.h"
#include "support/log.h"

#include <errno.h>
#include <hwloc/glibc-sched.h>
#include <stdatomic.h>
#include <string.h>

static td_cpus_t alone, divided;
static const td_cpus_t *_Atomic current = &alone;

void td_topology_init(void)
{
    if (sched_getaffinity(0, sizeof alone.allowed, &alone.allowed) != 0) {
        td_fatal("cannot read the CPU binding (at most %d CPUs a node are supported): %s",
                 CPU_SETSIZE, strerror(errno));
    }
    alone.share = alone.allowed;
    alone.threads = CPU_COUNT(&alone.allowed);
    alone.sharers = 1;
}

static hwloc_bitmap_t to_bitmap(const cpu_set_t *cpus)
{
    hwloc_bitmap_t bitmap = hwloc_bitmap_alloc();
    hwloc_cpuset_from_glibc_sched_affinity(NULL, bitmap, cpus, sizeof *cpus);
    return bitmap;
}

void td_topology_divide(const cpu_set_t *allowed, int ranks, int self)
{
    hwloc_topology_t topology = NULL;
    if (hwloc_topology_init(&topology) != 0 || hwloc_topology_load(topology) != 0) {
        td_fatal("hwloc cannot read the machine's topology: %s", strerror(errno));
    }
    hwloc_bitmap_t bitmaps[ranks];
    for (int rank = 0; rank < ranks; rank++) {
        bitmaps[rank] = to_bitmap(&allowed[rank]);
    }
    td_share_t share =
        td_placement_share(topology, (const hwloc_const_bitmap_t *)bitmaps, ranks, self);
    divided =
        (td_cpus_t){.allowed = alone.allowed, .threads = share.threads, .sharers = share.sharers};
    hwloc_cpuset_to_glibc_sched_affinity(topology, share.cpus, &divided.share,
                                         sizeof divided.share);
    current = &divided;

    hwloc_bitmap_free(share.cpus);
    for (int rank = 0; rank < ranks; rank++) {
        hwloc_bitmap_free(bitmaps[rank]);
    }
    hwloc_topology_destroy(topology);
}

const td_cpus_t *td_topology_cpus(void)
{
    return current;
}

void td_topology_unbind(void)
{
    sched_setaffinity(0, sizeof alone.allowed, &alone.allowed);
}

char *td_topology_describe(const cpu_set_t *cpus)
{
    char *text = NULL;
    hwloc_bitmap_t bitmap = to_bitmap(cpus);
    hwloc_bitmap_list_asprintf(&text, bitmap);
    hwloc_bitmap_free(bitmap);
    return text;
}
