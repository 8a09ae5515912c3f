#include "cores/neighbours.h"

#include <hwloc/glibc-sched.h>

/* If the firmware gives no distances. */
enum { LOCAL_LATENCY = 10, REMOTE_LATENCY = 20 };

/* So much stays in a core's caches, and is fetched only once. */
enum { CACHE = 1 << 20 };

#define COPY_TIME 0.2 /* nanoseconds for a byte */

/* Of a task whose data exceeds the caches, this part is taken to wait for memory. */
#define MEMORY_BOUND 0.25

int td_neighbours_lendable(const td_neighbour_t *neighbours, int count, int owner, int *cpus)
{
    cpu_set_t taken;
    CPU_ZERO(&taken);
    for (int other = 0; other < count; other++) {
        if (other != owner) {
            CPU_OR(&taken, &taken, &neighbours[other].team);
        }
    }
    int found = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE && found < neighbours[owner].cpus; cpu++) {
        if (CPU_ISSET(cpu, &neighbours[owner].team) && !CPU_ISSET(cpu, &taken)) {
            cpus[found++] = cpu;
        }
    }
    return found;
}

static double latency(struct hwloc_distances_s *matrix, hwloc_obj_t from, hwloc_obj_t to)
{
    hwloc_uint64_t there = 0, back = 0;
    if (matrix != NULL && hwloc_distances_obj_pair_values(matrix, from, to, &there, &back) == 0 &&
        there > 0) {
        return (double)there;
    }
    return hwloc_bitmap_intersects(from->cpuset, to->cpuset) ? LOCAL_LATENCY : REMOTE_LATENCY;
}

static hwloc_obj_t next_memory(hwloc_topology_t machine, hwloc_const_cpuset_t cpus,
                               hwloc_obj_t last)
{
    return hwloc_get_next_obj_covering_cpuset_by_type(machine, cpus, HWLOC_OBJ_NUMANODE, last);
}

/* A rank's memory is taken to be spread over the NUMA nodes of its CPUs. */
static double mean_latency(hwloc_topology_t machine, struct hwloc_distances_s *matrix,
                           hwloc_const_cpuset_t cpus, hwloc_const_cpuset_t home)
{
    double sum = 0;
    int pairs = 0;
    for (hwloc_obj_t from = NULL; (from = next_memory(machine, cpus, from)) != NULL;) {
        for (hwloc_obj_t to = NULL; (to = next_memory(machine, home, to)) != NULL; pairs++) {
            sum += latency(matrix, from, to);
        }
    }
    return pairs > 0 ? sum / pairs : LOCAL_LATENCY;
}

static hwloc_cpuset_t bitmap_of(hwloc_topology_t machine, const cpu_set_t *cpus)
{
    hwloc_cpuset_t bitmap = hwloc_bitmap_alloc();
    hwloc_cpuset_from_glibc_sched_affinity(machine, bitmap, cpus, sizeof *cpus);
    return bitmap;
}

float td_neighbours_distance(hwloc_topology_t machine, const td_neighbour_t *owner,
                             const td_neighbour_t *borrower)
{
    /* It would use up its own quota, and all of its threads would be stopped for that. */
    if (borrower->quota.cpus > 0 && borrower->quota.group != owner->quota.group) {
        return 0;
    }
    struct hwloc_distances_s *matrix = NULL;
    hwloc_distances_get_by_type(machine, HWLOC_OBJ_NUMANODE, &(unsigned){1}, &matrix,
                                HWLOC_DISTANCES_KIND_MEANS_LATENCY, 0);
    hwloc_cpuset_t own = bitmap_of(machine, &owner->team);
    hwloc_cpuset_t other = bitmap_of(machine, &borrower->team);
    double ratio =
        mean_latency(machine, matrix, own, other) / mean_latency(machine, matrix, own, own);
    hwloc_bitmap_free(own);
    hwloc_bitmap_free(other);
    if (matrix != NULL) {
        hwloc_distances_release(machine, matrix);
    }
    return ratio > 1 ? (float)ratio : 1;
}

bool td_neighbours_copy_pays(double distance, td_time_t time, size_t bytes, size_t bytes_to_copy)
{
    return bytes > CACHE &&
           (distance - 1) * MEMORY_BOUND * (double)time > COPY_TIME * (double)bytes_to_copy;
}
