/* neighbourhood.h: sets up the lending of cores among the ranks of a node; see cores/table.h. */
#pragma once

#include "job/job.h"

#include <hwloc.h>

/* Collective on the node, once it has been divided and has its board. */
void td_neighbourhood_join(hwloc_topology_t machine);

/* Only the progress thread. The distance at which the rank lends this one its cores; 0 if tasks
 * reach them only by moving there. `busy_for` is the age of this rank's backlog. */
double td_neighbourhood_distance(int rank, td_time_t busy_for);

/* Likewise, the greatest distance of all the job's other ranks; or 0 if one has none, or the
 * backlog is so old that each of its tasks had better be judged by itself. */
double td_neighbourhood_farthest(td_time_t busy_for);

/* Any thread. Whether all of the job's ranks may lend each other cores. */
bool td_neighbourhood_is_whole_job(void);
