#include "migration/targets.h"

#include "job/job.h"
#include "migration/policy.h"
#include "scheduler/surplus.h"
#include "trace/stall.h"

#include <stdlib.h>

td_target_rank_t *td_targets;

static void tell_of_accelerators(void)
{
    bool are_available = false;
    for (int rank = 0; rank < td_job.ranks; rank++) {
        are_available |= td_targets[rank].has_accelerator;
    }
    td_surplus_collect(TD_STRANDED, are_available);
}

void td_targets_open(void)
{
    td_targets = td_allocate_zeroed(td_job.ranks, sizeof *td_targets);
    for (int rank = 0; rank < td_job.ranks; rank++) {
        td_target_rank_t *target = &td_targets[rank];
        td_list_init(&target->offered);
        td_list_init(&target->accepted);
        td_list_init(&target->by_age);
        target->has_accelerator = rank != td_job.rank && td_job.accelerators[rank] > 0;
    }
    tell_of_accelerators();
}

void td_targets_close(void)
{
    free(td_targets);
}

void td_targets_discount_accelerator(int rank)
{
    td_targets[rank].has_accelerator = false;
    tell_of_accelerators();
}

void td_targets_rest(int rank, td_time_t until)
{
    td_target_rank_t *target = &td_targets[rank];
    if (until != target->rest_until) {
        TD_TELL_POLICIES(on_rest, rank, until);
    }
    target->rest_until = until;
}

void td_targets_shun(int rank)
{
    td_targets[rank].is_shunned = true;
    td_targets_rest(rank, TD_NEVER);
}

void td_targets_note_reply(int rank)
{
    td_target_rank_t *target = &td_targets[rank];
    target->replies++;
    if (target->is_shunned) {
        target->is_shunned = false;
        td_targets_rest(rank, 0);
    }
}

static void describe(int rank, td_time_t now)
{
    const td_target_rank_t *target = &td_targets[rank];
    size_t stages[TD_RETURNING + 1] = {0}, others = target->tasks;
    TD_LIST_FOR_EACH (link, &target->by_age) {
        stages[TD_CONTAINER(link, td_outgoing_t, age_link)->stage]++;
        others--;
    }
    if (td_list_is_empty(&target->by_age)) {
        td_stall_note("sent to rank %d: %zu tasks that are not offered yet, or have run again here",
                      rank, others);
        return;
    }
    const td_outgoing_t *oldest = TD_CONTAINER(target->by_age.next, td_outgoing_t, age_link);
    td_stall_note("sent to rank %d: %zu tasks wait for its answer, %zu for its result and %zu for "
                  "their outputs; the oldest, for %.1f s, is %s",
                  rank, stages[TD_OFFERED], stages[TD_ACCEPTED], stages[TD_RETURNING],
                  (double)(now - oldest->offered_at) / TD_SECOND, td_stall_name(oldest->task).text);
}

void td_targets_describe(void)
{
    td_stall_list_t list = {"ranks that have tasks of this one", 0};
    for (int rank = 0; rank < td_job.ranks; rank++) {
        if (td_targets[rank].tasks > 0 && td_stall_list_admits(&list)) {
            describe(rank, td_now());
        }
    }
    td_stall_list_end(list);
}
