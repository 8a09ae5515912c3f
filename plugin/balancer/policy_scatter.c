/* For checking: each task goes to a place that only its name and a seed decide. */
#include "balancer/policies.h"
#include "job/job.h"
#include "migration/outgoing.h"
#include "scheduler/contest.h"
#include "scheduler/scheduler.h"
#include "scheduler/surplus.h"
#include "support/settings.h"

enum { MOST_SCATTERED = 256 }; /* at a time */

static int draw_rank(const td_task_t *task)
{
    int candidates[td_job.ranks], count = 0;
    for (int rank = 0; rank < td_job.ranks; rank++) {
        if (rank != td_job.rank && !td_targets_avoid(rank, task) &&
            (task->affinity != TD_AFFINITY_OFFLOAD || td_targets[rank].has_accelerator)) {
            candidates[count++] = rank;
        }
    }
    td_uid_t uid = {td_job.rank, task->uid.serial};
    return count == 0
               ? TD_NO_RANK
               : candidates[td_contest_draw(td_config.scatter_seed, uid, TD_DRAW_RANK, count)];
}

static void scatter(void)
{
    size_t most = MOST_SCATTERED;
    for (int rank = 0; rank < td_job.ranks; rank++) {
        most += td_targets[rank].is_shunned ? td_targets[rank].tasks : 0; /* may never end */
    }
    td_task_t *task = NULL;
    while (td_outgoing_count() < most && (task = td_surplus_take_aside(TD_SCATTERED)) != NULL) {
        int rank = draw_rank(task);
        if (rank != TD_NO_RANK) {
            td_outgoing_offer(task, rank,
                              (td_proposal_t){.own_backlog = TD_MUST_MOVE, .insists = true});
        } else {
            task->stay = TD_STAY_ASKED;
            td_scheduler_take_back(task);
        }
    }
}

static td_time_t step(bool is_leaving)
{
    td_scheduler_watch(td_job_wakeup(), 0, UINT64_MAX);
    if (is_leaving) {
        td_surplus_collect(TD_SCATTERED, false);
    } else if (td_scheduler_workload().has_aside[TD_SCATTERED]) {
        scatter();
    }
    return TD_UNTIL_WOKEN;
}

static void open_scatter(void)
{
    td_surplus_collect(TD_SCATTERED, true);
}

static void close_scatter(bool is_collective)
{
    (void)is_collective;
    td_surplus_collect(TD_SCATTERED, false);
}

const td_policy_t td_policy_scatter = {.open = open_scatter, .close = close_scatter, .step = step};
