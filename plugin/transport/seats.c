#include "transport/seats.h"

#include "balancer/lending.h"
#include "support/log.h"
#include "transport/borrowers.h"
#include "transport/job.h"
#include "transport/lender.h"

#include <string.h>

static const int *_Atomic seats;

void td_seats_set(const int *cpu_seats)
{
    size_t size = td_job.ranks * sizeof *cpu_seats;
    seats = memcpy(td_allocate(size), cpu_seats, size);
}

static bool has_free_seat(int rank, td_affinity_t affinity)
{
    const td_borrower_t *peer = &td_borrowers[rank];
    bool is_free = affinity == TD_AFFINITY_CPU
                       ? (int64_t)peer->loans - peer->offload_loans < seats[rank]
                       : peer->has_accelerator && peer->offload_loans < td_job.accelerators[rank];
    return is_free && rank != td_job.rank && !peer->is_shunned && td_now() >= peer->rest_until;
}

/* One task each in turn. */
static bool fill(td_affinity_t affinity)
{
    for (int rank = 0, full = 0; full < td_job.ranks; rank = (rank + 1) % td_job.ranks) {
        full = has_free_seat(rank, affinity) ? 0 : full + 1;
        if (full == 0) {
            td_task_t *task = td_balancer_lend_oldest(affinity);
            if (task == NULL) {
                return true;
            }
            td_lender_assign(task, rank);
        }
    }
    return false;
}

bool td_seats_fill(void)
{
    bool has_free_cpu = fill(TD_AFFINITY_CPU);
    return fill(TD_AFFINITY_OFFLOAD) || has_free_cpu;
}
