/* The CPU steals from the accelerators only what it finishes before they would. */
#include "balancer/policy.h"

/* Quick to fall, since the first run of a kernel also pays for loading it. */
td_time_t td_policy_learn(td_time_t mean, td_time_t sample)
{
    sample = sample > 0 ? sample : 1;
    return mean == 0 ? sample : mean + (sample - mean) / (sample < mean / 2 ? 2 : 8);
}

bool td_policy_cpu_helps(const td_contest_t *contest)
{
    td_costs_t costs = contest->costs;
    /* Accelerators that have finished nothing for a while are slower than was thought. */
    double each = 1 + (double)(contest->stalled > costs.on_accelerator ? contest->stalled
                                                                       : costs.on_accelerator);
    double ahead = (double)contest->queued + (double)contest->running / 2;
    double guess =
        contest->advantage * (costs.on_accelerator > 0 ? (double)costs.on_accelerator : each);
    return (costs.on_cpu > 0 ? (double)costs.on_cpu : guess) <=
           ahead * each / (double)contest->accelerators;
}
