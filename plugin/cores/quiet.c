#include "cores/quiet.h"

#include "cores/node.h"

_Thread_local bool td_quiet_is_known;
static _Thread_local bool has_hushed;

void td_quiet_introduce(void)
{
    td_quiet_is_known = has_hushed = true;
    td_quiet_speak();
}

void td_quiet_hush(void)
{
    const td_core_node_t *node = td_core_node;
    if (node != NULL && td_quiet_is_known && !has_hushed) {
        has_hushed = true;
        node->table.memory->speakers--;
    }
}

void td_quiet_speak(void)
{
    const td_core_node_t *node = td_core_node;
    if (node == NULL || !has_hushed) {
        return;
    }
    has_hushed = false;
    td_table_memory_t *memory = node->table.memory;
    memory->speakers++;
    for (int rank = 0;
         (rank = td_rank_set_take(&memory->sleepers, node->table.ranks)) != TD_NOBODY;) {
        td_eventcount_notify_all(node->mpi_wakeups[rank]);
    }
}

bool td_quiet_is_last_speaker(void)
{
    const td_core_node_t *node = td_core_node;
    return node != NULL && node->is_whole_job && node->table.memory->speakers == !has_hushed;
}

/* With several borrowers, each would wake the owners of the others after every kernel. */
bool td_quiet_rely(void)
{
    const td_core_node_t *node = td_core_node;
    if (!td_quiet_is_last_speaker() || node == NULL ||
        td_rank_set_count(&node->table.memory->borrowers, node->table.ranks) > 1) {
        return false;
    }
    td_rank_set_put(&node->table.memory->sleepers, node->self, true);
    return node->table.memory->speakers == 0;
}

void td_quiet_end_reliance(void)
{
    const td_core_node_t *node = td_core_node;
    if (node != NULL) {
        td_rank_set_put(&node->table.memory->sleepers, node->self, false);
    }
}
