/* policies.h: the policies, each a row of hooks for the progress thread. */
#pragma once

#include "migration/policy.h"

#include <stdbool.h>

/* One of these is in force. */
extern const td_policy_t td_policy_predictive, td_policy_demand, td_policy_fine, td_policy_coarse,
    td_policy_scatter;

/* These work beside it. */
extern const td_policy_t td_policy_overdue, td_policy_rounds, td_policy_loads;

/* Starts the progress thread with them, unless there is one rank or migration is off. */
void td_policies_start(void);

/* Asks for five coarse rounds. Any thread, at any time; it never waits for a rank. */
void td_coarse_request(void);

/* Whether the settings leave balancing to these rounds. They then own the scheduler's watch. */
bool td_coarse_is_alone(void);

/* Any thread, once: each rank runs so many tasks at once; see rtl/ensemble.h. */
void td_slots_set(const int *cpu_slots);
