/* What this rank does about its tasks that other ranks have had for too long.
 *
 * An idle rank asks for those that have not started. Under TD_SPECULATE, it also lets tasks go and
 * runs them itself, which needs no word from the other rank. */
#include "balancer/forecast.h"
#include "balancer/policies.h"
#include "job/job.h"
#include "migration/outgoing.h"
#include "scheduler/scheduler.h"
#include "scheduler/surplus.h"
#include "support/settings.h"
#include "task/counters.h"

#define INTERVAL (20 * TD_MILLISECOND)

/* An outgoing task is overdue after this, plus so many times what it would take here. */
#define PATIENCE (250 * TD_MILLISECOND)
#define PATIENCE_WITH_UNKNOWN TD_SECOND
enum { SLOWDOWN = 4 };

enum { MOST_WITHDRAWN = 256 }; /* from a rank at a time */

static td_outgoing_t *outgoing_at(td_link_t *age_link)
{
    return TD_CONTAINER(age_link, td_outgoing_t, age_link);
}

static bool is_overdue(const td_outgoing_t *outgoing, td_time_t waited)
{
    if (waited < PATIENCE) {
        return false;
    }
    bool is_known = false;
    td_time_t time = td_forecast_time_here(outgoing->task, &is_known);
    return waited >= (is_known ? PATIENCE : PATIENCE_WITH_UNKNOWN) + SLOWDOWN * time;
}

/* The younger half, since the rank is still working on the older. */
static void ask_back(td_target_rank_t *target, td_time_t now)
{
    size_t wanted = (target->tasks + 1) / 2;
    wanted = wanted < MOST_WITHDRAWN ? wanted : MOST_WITHDRAWN;
    if (!is_overdue(outgoing_at(target->by_age.next),
                    now - outgoing_at(target->by_age.next)->offered_at)) {
        return;
    }
    for (td_link_t *link = target->by_age.previous; link != &target->by_age && wanted > 0;
         link = link->previous) {
        td_outgoing_t *outgoing = outgoing_at(link);
        if (td_task_is_stranded(outgoing->task)) {
            continue;
        }
        wanted--;
        if (outgoing->stage == TD_ACCEPTED && !outgoing->is_withdrawn) {
            td_outgoing_withdraw(outgoing);
            /* Its result comes next, and is looked for from the front. */
            td_list_prepend(&target->accepted, td_list_remove(&outgoing->link));
        }
    }
}

static void run_again(td_outgoing_t *outgoing)
{
    td_task_t *task = td_task_is_stranded(outgoing->task) ? NULL : td_outgoing_let_go(outgoing);
    if (task != NULL) {
        td_counters.run_again++;
        task->stay = TD_STAY_ASKED;
        td_scheduler_take_back(task);
    }
}

/* A rank that works through a long queue is not late, so only its oldest task's clock runs. */
static void speculate(td_target_rank_t *target, td_time_t now)
{
    td_outgoing_t *oldest = outgoing_at(target->by_age.next);
    if (target->oldest.since == 0 || target->oldest.serial != oldest->serial) {
        target->oldest.serial = oldest->serial;
        target->oldest.since = now;
    }
    if (target->oldest.replies != target->replies) {
        target->oldest.replies = target->replies;
        target->oldest.replied_at = now;
    }
    td_time_t waited = now - target->oldest.since, silence = now - target->oldest.replied_at;
    if (!is_overdue(oldest, waited)) {
        return;
    }
    if (!is_overdue(oldest, silence)) {
        run_again(oldest);
        return;
    }
    TD_LIST_FOR_EACH (link, &target->by_age) {
        run_again(outgoing_at(link));
    }
}

/* The thread's longest nap is short enough. */
static td_time_t step(bool is_leaving)
{
    (void)is_leaving;
    static td_time_t due;
    td_time_t now = td_outgoing_count() > 0 ? td_now() : 0;
    if (now <= due) {
        return TD_UNTIL_WOKEN;
    }
    due = now + INTERVAL;
    bool is_idle = td_config.policy != TD_POLICY_SCATTER && td_scheduler_workload().backlog == 0;
    for (int rank = 0; rank < td_job.ranks; rank++) {
        td_target_rank_t *target = &td_targets[rank];
        if (td_list_is_empty(&target->by_age)) {
            target->oldest.since = 0;
            continue;
        }
        if (is_idle) {
            ask_back(target, now);
        }
        if (td_config.speculates) {
            speculate(target, now);
        }
    }
    return TD_UNTIL_WOKEN;
}

const td_policy_t td_policy_overdue = {.step = step};
