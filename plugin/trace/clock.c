#include "trace/clock.h"

#include <math.h>
#include <stdlib.h>

/* Far above that of any working clock. More would be a jump, as after a suspension. */
#define MOST_DRIFT 0.02

/* Each direction gives its own bound, so one quick message each way is enough. */
void td_probe_add(td_probe_t *probe, td_time_t asked, td_time_t answer, td_time_t answered)
{
    probe->least = answer - answered > probe->least ? answer - answered : probe->least;
    probe->most = answer - asked < probe->most ? answer - asked : probe->most;
    probe->at = answered;
}

static td_time_t offset_at(const td_clock_t *clock, td_time_t own_time)
{
    return clock->offset + (td_time_t)(clock->drift * (double)(own_time - clock->at));
}

/* Changes the drift only by what the errors of the two probes cannot explain. */
static double drift_towards(const td_clock_t *clock, td_time_t at, td_time_t miss, td_time_t error)
{
    double unexplained = fmax(0, (double)(llabs(miss) - error - clock->error));
    double drift = clock->drift + copysign(unexplained, (double)miss) / (double)(at - clock->at);
    return fabs(drift) <= MOST_DRIFT ? drift : clock->drift;
}

void td_clock_learn(td_clock_t *clock, td_probe_t probe)
{
    td_time_t expected = offset_at(clock, probe.at), half = (probe.most - probe.least) / 2;
    td_time_t miss = probe.least + half - expected, error = llabs(half);
    /* Ranks that share a clock stay exact, and a slow probe does not spoil a quick one. */
    if (llabs(miss) <= error && (!clock->differs || error > 2 * clock->error)) {
        clock->offset = expected;
        clock->error = error + llabs(miss);
    } else {
        if (clock->is_measured && probe.at > clock->at) {
            clock->drift = drift_towards(clock, probe.at, miss, error);
        }
        clock->offset = expected + miss;
        clock->error = error;
        clock->differs = true;
    }
    clock->at = probe.at;
    clock->is_measured = true;
}

td_time_t td_clock_job_time(const td_clock_t *clock, td_time_t own_time)
{
    return own_time + offset_at(clock, own_time) - clock->epoch;
}
