/* neighbours.h: which CPUs the ranks of a node may lend each other, and how far apart they are.
 * Pure. */
#pragma once

#include "support/process.h"
#include "support/sleep.h"

#include <hwloc.h>
#include <sched.h>

typedef struct {
    cpu_set_t allowed; /* as the launcher bound the process */
    cpu_set_t team;    /* where its kernels run */
    int cpus;          /* that it would keep busy; 0 if the node has fewer than ranks */
    bool floats;       /* the program's threads may be on any CPU that is allowed */
    td_quota_t quota;
    int rank, process; /* in the job, and as Linux numbers it */
} td_neighbour_t;

/* Fills in the rank's CPUs that no other counts on, and returns how many they are. */
int td_neighbours_lendable(const td_neighbour_t *neighbours, int count, int owner, int *cpus);

/* The time that the owner's CPUs take to reach the borrower's memory, over that for their own. At
 * least 1; or 0 if the borrower would gain nothing from them. */
float td_neighbours_distance(hwloc_topology_t machine, const td_neighbour_t *owner,
                             const td_neighbour_t *borrower);

/* Whether a task is better copied to a rank at that distance than run on its cores. */
bool td_neighbours_copy_pays(double distance, td_time_t time, size_t bytes, size_t bytes_to_copy);
