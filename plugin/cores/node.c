#include "cores/node.h"

#include <errno.h>
#include <signal.h>

enum { OFFERS_AT_ONCE = 2 };

const td_core_node_t *_Atomic td_core_node;

void td_node_wake_owner(const td_core_node_t *node, int rank)
{
    td_rank_entry_t *entry = td_table_entry(&node->table, rank);
    td_eventcount_notify_all(entry->is_steward_lending ? &entry->steward : node->mpi_wakeups[rank]);
}

void td_node_take_offers(const td_core_node_t *node)
{
    for (int i = 0; i < OFFERS_AT_ONCE; i++) {
        int owner = td_rank_set_take(&node->table.memory->offers, node->table.ranks);
        if (owner == TD_NOBODY) {
            return;
        }
        td_node_wake_owner(node, owner);
    }
}

/* If the rank has died, its thread's number may be somebody else's by now. */
static bool bind_helper(const td_core_node_t *node, int rank, int helper, const cpu_set_t *cpus)
{
    int program_errno = errno;
    pid_t thread = td_table_slot(&node->table, rank, helper)->thread;
    bool is_bound =
        (rank == node->self || tgkill(node->neighbours[rank].process, thread, 0) == 0) &&
        sched_setaffinity(thread, sizeof *cpus, cpus) == 0;
    errno = program_errno;
    return is_bound;
}

bool td_node_place_helper(const td_core_node_t *node, td_core_loan_t loan)
{
    cpu_set_t cpus = node->neighbours[loan.owner].allowed;
    if (loan.cpu != TD_ANY_CPU) {
        CPU_ZERO(&cpus);
        CPU_SET(loan.cpu, &cpus);
    }
    bool is_bound = bind_helper(node, loan.borrower, loan.helper, &cpus);
    td_table_slot(&node->table, loan.borrower, loan.helper)->bound_to =
        is_bound ? loan.cpu : TD_ANY_CPU;
    return is_bound;
}

void td_node_evict_helper(const td_core_node_t *node, int rank, int helper, int cpu)
{
    const td_neighbour_t *home = &node->neighbours[rank];
    cpu_set_t cpus = home->floats ? home->allowed : home->team;
    if (cpu >= 0 && CPU_COUNT(&cpus) > 1) {
        CPU_CLR(cpu, &cpus);
    }
    td_table_slot(&node->table, rank, helper)->bound_to = TD_ANY_CPU;
    bind_helper(node, rank, helper, &cpus);
}
