#include "balancer/slots.h"

#include "job/job.h"
#include "migration/outgoing.h"
#include "migration/targets.h"
#include "scheduler/surplus.h"
#include "support/log.h"

#include <string.h>

static const int *_Atomic slots;

void td_slots_set(const int *cpu_slots)
{
    size_t size = td_job.ranks * sizeof *cpu_slots;
    slots = memcpy(td_allocate(size), cpu_slots, size);
}

static bool has_free_slot(int rank, td_affinity_t affinity)
{
    const td_target_rank_t *peer = &td_targets[rank];
    bool is_free = affinity == TD_AFFINITY_CPU
                       ? (int64_t)peer->tasks - peer->offload_tasks < slots[rank]
                       : peer->has_accelerator && peer->offload_tasks < td_job.accelerators[rank];
    return is_free && rank != td_job.rank && !peer->is_shunned && td_now() >= peer->rest_until;
}

/* One task each in turn. */
static bool fill(td_affinity_t affinity)
{
    for (int rank = 0, full = 0; full < td_job.ranks; rank = (rank + 1) % td_job.ranks) {
        full = has_free_slot(rank, affinity) ? 0 : full + 1;
        if (full == 0) {
            td_task_t *task = td_surplus_take_oldest(affinity);
            if (task == NULL) {
                return true;
            }
            td_outgoing_offer(task, rank, (td_proposal_t){.own_backlog = TD_MUST_MOVE});
        }
    }
    return false;
}

bool td_slots_fill(void)
{
    bool has_free_cpu = fill(TD_AFFINITY_CPU);
    return fill(TD_AFFINITY_OFFLOAD) || has_free_cpu;
}
