#include "scheduler/ledger.h"

#include "scheduler/state.h"
#include "task/counters.h"

static struct {
    td_time_t busy, busy_since, own, remote;
    double sent;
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

void td_ledger_add_run(td_time_t time, bool is_remote)
{
    *(is_remote ? &ledger.remote : &ledger.own) += time;
}

void td_ledger_add_sent(double time)
{
    ledger.sent += time;
}

td_rank_load_t td_ledger_load(void)
{
    td_lock(&td_scheduler.lock);
    double own_part =
        ledger.remote > 0 ? (double)ledger.own / (double)(ledger.own + ledger.remote) : 1;
    double threads = td_scheduler.cpu_threads;
    double before = (double)ledger.busy * own_part + ledger.sent +
                    (double)td_counters.borrowed_nanoseconds / threads;
    double after = (double)ledger.busy + (double)td_counters.lent_nanoseconds / threads;
    td_rank_load_t load = {before / TD_SECOND, after / TD_SECOND};
    td_unlock(&td_scheduler.lock);
    return load;
}
