#include "scheduler/ledger.h"

#include "scheduler/state.h"
#include "task/counters.h"

/* A rank is occupied if its own tasks have lately run for most of the time, until a longer gap. */
#define LATELY (100.0 * TD_MILLISECOND)
#define LONGEST_GAP (2 * TD_MILLISECOND)
#define IDLE_PART 0.2

static struct {
    td_time_t busy, busy_since;
    td_time_t blocking_end;     /* of its last own task, if that was blocking; or 0 */
    double recent, recent_gaps; /* the time before that, and its part without such tasks */
} ledger;

void td_ledger_start(td_time_t now)
{
    ledger.busy_since = now;
}

void td_ledger_stop(td_time_t now)
{
    ledger.busy += now > ledger.busy_since ? now - ledger.busy_since : 0;
}

td_time_t td_ledger_busy(void)
{
    bool is_busy = !td_list_is_empty(&td_scheduler.running);
    return ledger.busy + (is_busy ? td_now() - ledger.busy_since : 0) -
           (td_time_t)td_counters.progress_nanoseconds / td_scheduler.cpu_threads;
}

void td_ledger_add_run(const td_task_t *task, td_time_t now)
{
    td_time_t since = ledger.blocking_end != 0 ? ledger.blocking_end : task->started;
    double fading = ledger.recent > LATELY ? 0.5 : 1;
    ledger.recent = fading * ledger.recent + (double)(now - since);
    ledger.recent_gaps =
        fading * ledger.recent_gaps + (double)(task->started > since ? task->started - since : 0);
    ledger.blocking_end = task->is_deferred ? 0 : now;
}

td_time_t td_ledger_occupied_until(td_time_t now)
{
    if (ledger.blocking_end == 0 || ledger.recent_gaps > IDLE_PART * ledger.recent) {
        return 0;
    }
    TD_LIST_FOR_EACH (link, &td_scheduler.running) {
        if (!TD_CONTAINER(link, td_task_t, link)->is_remote) {
            return now + LONGEST_GAP;
        }
    }
    return ledger.blocking_end + LONGEST_GAP;
}
