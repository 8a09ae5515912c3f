#include "tasking/throttle.h"

#include "balancer/balancer.h"
#include "tasking/depnodes.h"

enum { USUAL_LIMIT = 1 << 16, REGIONS_BETWEEN_CHECKS = 1 << 10 };

/* For each region that is allowed. All waits in vain add up to twice this for each region. */
#define PATIENCE (4 * TD_MICROSECOND)

static _Atomic int64_t limit = USUAL_LIMIT;

/* A host task that has its turn only in a wait may be all that can go on. */
static bool needs_creator(void)
{
    return td_depnodes_await_turns() && !td_balancer_has_work();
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
        td_balancer_hurry();
        td_sleep(TD_MILLISECOND / 4 + td_backoff(waited, TD_MILLISECOND));
        int64_t before = pending;
        pending = td_tasking_pending();
        last_change = pending < before ? td_now() : last_change;
    }
}

void td_throttle_on_new_region(void)
{
    static _Thread_local unsigned created;
    if (++created % REGIONS_BETWEEN_CHECKS == 0) {
        wait_for_room();
    }
}
