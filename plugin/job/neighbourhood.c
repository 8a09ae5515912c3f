#include "job/neighbourhood.h"

#include "cores/owner.h"
#include "cores/quiet.h"
#include "cores/steward.h"
#include "executor/creator.h"
#include "executor/helpers.h"
#include "executor/teams.h"
#include "executor/topology.h"
#include "support/log.h"
#include "support/settings.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

/* A rank that has had no tasks for so long and lends nothing may be polling by itself, or have
 * threads that spin. Its steward would have found it idle by then. */
#define PATIENCE (60 * TD_MILLISECOND)

static td_core_node_t node;

/* By node rank. */
static struct lender {
    float distance; /* from its CPUs to this rank's memory */
    td_time_t awaited_since;
    bool is_given_up;
} *lenders;

static td_neighbour_t describe_self(void)
{
    const td_layout_t *layout = td_topology_layout();
    int threads = td_teams_cpu_threads();
    return (td_neighbour_t){.allowed = layout->allowed,
                            .team = layout->team,
                            .cpus = layout->own_cpus == 0       ? 0
                                    : threads < layout->threads ? threads
                                                                : layout->threads,
                            .floats = !layout->is_confined &&
                                      !CPU_EQUAL(&layout->share, &layout->allowed),
                            .quota = td_process_cpu_quota(),
                            .rank = td_job.rank,
                            .process = getpid()};
}

/* Returns how many CPUs could be lent to this rank. */
static int measure_distances(hwloc_topology_t machine)
{
    const td_neighbour_t *self = &node.neighbours[node.self];
    float *distances = td_allocate_zeroed(td_job.node_ranks, sizeof *distances);
    lenders = td_allocate_zeroed(td_job.node_ranks, sizeof *lenders);
    int total = 0, cpus[TD_MOST_CPUS];
    for (int rank = 0; rank < td_job.node_ranks; rank++) {
        int count = td_neighbours_lendable(node.neighbours, td_job.node_ranks, rank, cpus);
        distances[rank] = td_neighbours_distance(machine, self, &node.neighbours[rank]);
        if (rank != node.self && count > 0) {
            lenders[rank].distance = td_neighbours_distance(machine, &node.neighbours[rank], self);
            total += lenders[rank].distance > 0 ? count : 0;
        }
    }
    node.distances = distances;
    return total;
}

void td_neighbourhood_join(hwloc_topology_t machine)
{
    int ranks = td_job.node_ranks;
    if (!td_config.lends_cores || td_config.policy == TD_POLICY_OFF || ranks == 1 ||
        ranks > TD_MOST_NODE_RANKS || td_job.endpoint_count < ranks) {
        return;
    }
    td_neighbour_t self = describe_self(), *neighbours = td_job_gather_on_node(&self, sizeof self);
    int cpus = 0;
    for (int rank = 0; rank < ranks; rank++) {
        cpus += neighbours[rank].cpus;
    }
    cpus = cpus < TD_MOST_CPUS ? cpus : TD_MOST_CPUS;
    td_table_memory_t *memory =
        cpus > 0 ? td_job_share_on_node("targetdart-cores", td_table_size(ranks, cpus)) : NULL;
    if (memory == NULL) {
        free(neighbours);
        return;
    }
    td_eventcount_t **wakeups = (td_eventcount_t **)td_allocate_zeroed(ranks, sizeof *wakeups);
    for (int rank = 0; rank < ranks; rank++) {
        wakeups[rank] = &td_job.board->endpoints[rank].waiters;
    }
    node = (td_core_node_t){.table = {memory, ranks, cpus},
                            .self = td_job.node_rank,
                            .neighbours = neighbours,
                            .mpi_wakeups = wakeups,
                            .is_whole_job = ranks == td_job.ranks};
    td_helpers_init(&node, measure_distances(machine));
    td_owner_init(&node, td_creator_rest_threads);
    td_core_node = &node;
    td_quiet_introduce();
    td_steward_start();
}

double td_neighbourhood_distance(int rank, td_time_t busy_for)
{
    const td_endpoint_t *endpoint = td_job_endpoint(rank);
    if (td_core_node == NULL || endpoint == NULL || td_job.accelerators[rank] > 0) {
        return 0;
    }
    int owner = (int)(endpoint - td_job.board->endpoints);
    struct lender *lender = &lenders[owner];
    const td_rank_entry_t *entry = td_table_entry(&node.table, owner);
    td_time_t now = td_now();
    if (now - entry->lent_at < PATIENCE || (entry->is_full && !lender->is_given_up)) {
        lender->awaited_since = now;
        lender->is_given_up = false;
    }
    lender->is_given_up |= now - lender->awaited_since > PATIENCE && busy_for > PATIENCE;
    bool is_shunned = td_rank_set_has(&td_table_entry(&node.table, node.self)->shunned, owner);
    return lender->is_given_up || is_shunned ? 0 : lender->distance;
}

bool td_neighbourhood_is_whole_job(void)
{
    return td_core_node != NULL && node.is_whole_job;
}

double td_neighbourhood_farthest(td_time_t busy_for)
{
    double nearest = td_neighbourhood_is_whole_job(), farthest = 0;
    for (int rank = 0; rank < td_job.ranks && nearest > 0; rank++) {
        double distance = rank != td_job.rank ? td_neighbourhood_distance(rank, busy_for) : 1;
        nearest = fmin(nearest, distance);
        farthest = fmax(farthest, distance);
    }
    return nearest > 0 && busy_for < PATIENCE ? farthest : 0;
}
