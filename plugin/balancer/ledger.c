#include "balancer/ledger.h"

#include "balancer/devices.h"
#include "balancer/state.h"
#include "task/counters.h"

static td_time_t busy, busy_since, own, guests;
static double lent;

void td_ledger_start(td_time_t now)
{
    busy_since = now;
}

void td_ledger_stop(td_time_t now)
{
    busy += now > busy_since ? now - busy_since : 0;
}

void td_ledger_add_run(td_time_t time, bool is_guest)
{
    *(is_guest ? &guests : &own) += time;
}

void td_ledger_add_lent(double time)
{
    lent += time;
}

td_rank_load_t td_ledger_load(void)
{
    pthread_mutex_lock(&td_balancer.lock);
    double own_part = guests > 0 ? (double)own / (double)(own + guests) : 1;
    double threads = td_devices_cpu_threads();
    double before =
        (double)busy * own_part + lent + (double)td_counters.borrowed_nanoseconds / threads;
    double after = (double)busy + (double)td_counters.lent_nanoseconds / threads;
    td_rank_load_t load = {before / TD_SECOND, after / TD_SECOND};
    pthread_mutex_unlock(&td_balancer.lock);
    return load;
}
