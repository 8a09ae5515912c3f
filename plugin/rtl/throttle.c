#include "rtl/throttle.h"

#include "rtl/nappers.h"

enum { USUAL_LIMIT = 1 << 16, TASKS_BETWEEN_CHECKS = 1 << 10 };

/* For each region that is allowed. All waits in vain add up to twice this for each region. */
#define PATIENCE (4 * TD_MICROSECOND)

static _Atomic int64_t limit = USUAL_LIMIT, dependents;

void td_throttle_count_dependent(int change)
{
    atomic_fetch_add_explicit(&dependents, change, memory_order_relaxed);
}

static int64_t count_pending(void)
{
    return td_flights_pending() + dependents;
}

static void wait_for_room(int32_t thread, const llvm_task_t *task)
{
    int64_t pending = count_pending();
    if (pending < USUAL_LIMIT / 2) {
        limit = USUAL_LIMIT;
    }
    td_time_t last_change = td_now();
    for (int64_t allowed = limit; pending >= allowed; allowed = limit) {
        td_time_t waited = td_now() - last_change;
        if (waited > allowed * PATIENCE) {
            atomic_compare_exchange_strong(&limit, &allowed, 2 * allowed);
            last_change = td_now();
            continue;
        }
        td_nappers_pause(thread, task, TD_MILLISECOND / 4 + td_backoff(waited, TD_MILLISECOND));
        int64_t before = pending;
        pending = count_pending();
        last_change = pending < before ? td_now() : last_change;
    }
}

void td_throttle_on_new_task(int32_t thread, const llvm_task_t *task)
{
    static _Thread_local unsigned created;
    if (++created % TASKS_BETWEEN_CHECKS == 0) {
        wait_for_room(thread, task);
    }
}
