#include "balancer/loads.h"

#include "balancer/forecast.h"
#include "balancer/policies.h"
#include "executor/executor.h"
#include "job/job.h"
#include "migration/outgoing.h"
#include "migration/remote.h"
#include "trace/timing.h"

#include <stdlib.h>

/* Asking for a task and getting it, with room for a progress thread that wakes late. */
#define REFILL_TIME (4 * TD_MILLISECOND)

enum { LARGEST_RESERVE = 256 };

td_loads_t td_loads;

/* The backlog that keeps a rank's executors busy until more tasks can arrive. */
static uint64_t window_of(size_t executors, td_time_t task_time)
{
    uint64_t reserve = task_time > 0 ? (uint64_t)((REFILL_TIME + task_time / 2) / task_time) : 0;
    return executors * (2 + (reserve < LARGEST_RESERVE ? reserve : LARGEST_RESERVE));
}

td_load_t td_load_of(td_workload_t workload)
{
    return (td_load_t){workload.backlog + td_remote_load.arriving,
                       window_of(td_executor_count(), workload.task_time)};
}

static void open_loads(void)
{
    td_loads.heard = td_allocate_zeroed(td_job.ranks, sizeof *td_loads.heard);
    td_loads.told_backlogs = td_allocate_zeroed(td_job.ranks, sizeof *td_loads.told_backlogs);
    for (int rank = 0; rank < td_job.ranks; rank++) {
        td_loads.heard[rank] = (td_load_t){.backlog = 0, .window = 2};
    }
    td_scheduler_set_peers(true);
}

static void close_loads(bool is_collective)
{
    (void)is_collective;
    td_scheduler_watch(NULL, 0, 0);
    td_scheduler_set_peers(false);
    td_surplus_collect(TD_STRANDED, false);
    free(td_loads.heard);
    free(td_loads.told_backlogs);
}

static void tell(int rank, td_header_t *header)
{
    header->load = td_load_of(td_scheduler_workload());
    td_loads.told_backlogs[rank] = header->load.backlog;
}

static void hear(int rank, td_header_t header)
{
    td_loads.heard[rank] = header.load;
}

static void on_result(td_task_t *task, int rank, td_time_t time)
{
    (void)rank;
    if (td_is_timing()) {
        td_forecast_book_sent(task, time);
    }
}

/* The rank with an accelerator that has the fewest of our tasks and room for more, or -1. */
static int find_accelerator(void)
{
    int best = -1;
    td_time_t now = td_now();
    for (int step = 1; step < td_job.ranks; step++) {
        int rank = (td_job.rank + step) % td_job.ranks;
        const td_target_rank_t *peer = &td_targets[rank];
        if (peer->has_accelerator && now >= peer->rest_until &&
            peer->tasks < td_loads.heard[rank].window &&
            (best < 0 || peer->tasks < td_targets[best].tasks)) {
            best = rank;
        }
    }
    return best;
}

/* Each rank gets as many stranded tasks at a time as its window. */
static td_time_t step(bool is_leaving)
{
    if (!td_scheduler_workload().has_aside[TD_STRANDED]) {
        return TD_UNTIL_WOKEN;
    }
    if (is_leaving) {
        td_surplus_collect(TD_STRANDED, false);
    }
    td_task_t *task = NULL;
    for (int rank = 0;
         (rank = find_accelerator()) >= 0 && (task = td_surplus_take_aside(TD_STRANDED)) != NULL;) {
        td_outgoing_offer(task, rank, (td_proposal_t){.own_backlog = TD_MUST_MOVE});
    }
    return TD_UNTIL_WOKEN;
}

const td_policy_t td_policy_loads = {.open = open_loads,
                                     .close = close_loads,
                                     .step = step,
                                     .tell = tell,
                                     .hear = hear,
                                     .on_result = on_result};
