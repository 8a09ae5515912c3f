/* Holds back a thread that creates `nowait` regions faster than they finish.
 *
 * The pending regions may be waiting for something that their creator does later. So whenever none
 * finishes for a while, twice as many are allowed, and the next such wait is twice as long.
 */
#include "tasking/waits.h"

#include "scheduler/scheduler.h"
#include "tasking/depnodes.h"

enum { USUAL_LIMIT = 1 << 16, REGIONS_BETWEEN_CHECKS = 1 << 9 };

/* For each region that is allowed. All waits in vain add up to twice this for each region. */
#define PATIENCE (4 * TD_MICROSECOND)

#define LONGEST_BRIEF_WAIT (2 * TD_MILLISECOND)

static _Atomic int64_t limit = USUAL_LIMIT;

/* A host task that has its turn only in a wait may be all that can go on. */
static bool needs_creator(void)
{
    return td_depnodes_await_turns() && !td_scheduler_has_work();
}

static void wait_for_room(void)
{
    int64_t pending = td_tasking_pending();
    if (pending < USUAL_LIMIT / 2) {
        limit = USUAL_LIMIT;
    }
    td_time_t last_change = td_now();
    for (int64_t allowed = limit; pending >= allowed && !needs_creator(); allowed = limit) {
        td_time_t waited = td_now() - last_change;
        if (waited > allowed * PATIENCE) {
            atomic_compare_exchange_strong(&limit, &allowed, 2 * allowed);
            last_change = td_now();
            continue;
        }
        td_scheduler_hurry();
        td_sleep(TD_MILLISECOND / 4 + td_backoff(waited, TD_MILLISECOND));
        int64_t before = pending;
        pending = td_tasking_pending();
        last_change = pending < before ? td_now() : last_change;
    }
}

/* Brief regions cost least while their records are in the cache, and balancing has no use for
 * them. One try is enough to learn that the backlog is of another kind. */
static void let_brief_regions_finish(int32_t thread)
{
    static _Thread_local bool was_in_vain;
    if (td_tasking_pending() < REGIONS_BETWEEN_CHECKS / 4) {
        was_in_vain = false;
    } else if (!was_in_vain && td_scheduler_runs_brief_tasks()) {
        td_context_t context = td_libomp_context(thread);
        td_eventcount_t *wakeup = td_team_wakeup(context.team);
        unsigned epoch = td_eventcount_read(wakeup);
        int64_t before = td_tasking_pending();
        if (td_depnodes_look(&context, TD_CHILDREN, false).is_pending) {
            td_scheduler_hurry();
            td_eventcount_wait(wakeup, epoch, LONGEST_BRIEF_WAIT);
            was_in_vain = td_tasking_pending() > before - REGIONS_BETWEEN_CHECKS / 8;
        }
    }
}

void td_throttle_on_new_region(int32_t thread)
{
    static _Thread_local unsigned created;
    if (++created % REGIONS_BETWEEN_CHECKS == 0) {
        let_brief_regions_finish(thread);
        wait_for_room();
    }
}
