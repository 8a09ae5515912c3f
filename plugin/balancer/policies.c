#include "balancer/policies.h"

#include "job/job.h"
#include "migration/progress.h"
#include "support/settings.h"

void td_policies_start(void)
{
    static const td_policy_t *const table[] = {[TD_POLICY_PREDICTIVE] = &td_policy_predictive,
                                               [TD_POLICY_DEMAND] = &td_policy_demand,
                                               [TD_POLICY_FINE] = &td_policy_fine,
                                               [TD_POLICY_COARSE] = &td_policy_coarse,
                                               [TD_POLICY_SCATTER] = &td_policy_scatter,
                                               [TD_POLICY_OFF] = NULL};
    /* The loads come last, since they look for stranded tasks once the watch is set. */
    static const td_policy_t *in_force[] = {&td_policy_overdue, &td_policy_rounds, NULL,
                                            &td_policy_loads, NULL};
    if (td_job.ranks > 1 && table[td_config.policy] != NULL) {
        in_force[2] = table[td_coarse_is_alone() ? TD_POLICY_COARSE : td_config.policy];
        td_progress_start(in_force);
    }
}
