#include "scheduler/ledger.h"

#include "scheduler/devices.h"
#include "scheduler/state.h"
#include "task/counters.h"

static td_time_t busy, busy_since, own, remotes;
static double lent;

void td_ledger_start(td_time_t now)
{
    busy_since = now;
}

void td_ledger_stop(td_time_t now)
{
    busy += now > busy_since ? now - busy_since : 0;
}

void td_ledger_add_run(td_time_t time, bool is_remote)
{
    *(is_remote ? &remotes : &own) += time;
}

void td_ledger_add_sent(double time)
{
    lent += time;
}

td_rank_load_t td_ledger_load(void)
{
    td_lock(&td_scheduler.lock);
    double own_part = remotes > 0 ? (double)own / (double)(own + remotes) : 1;
    double threads = td_devices_cpu_threads();
    double before =
        (double)busy * own_part + lent + (double)td_counters.borrowed_nanoseconds / threads;
    double after = (double)busy + (double)td_counters.lent_nanoseconds / threads;
    td_rank_load_t load = {before / TD_SECOND, after / TD_SECOND};
    td_unlock(&td_scheduler.lock);
    return load;
}
