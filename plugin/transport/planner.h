/* planner.h: gives a policy the ranks' loads and carries out its moves. Only the scheduler's
 * thread. */
#pragma once

#include "balancer/policy.h"

void td_planner_open(const td_policy_t *policy, td_bell_t *bell);
void td_planner_close(void);

td_load_t td_planner_own_load(void);

/* A message from, or to, the rank carried this load. */
void td_planner_heard(int rank, td_load_t load);
void td_planner_told(int rank, td_load_t load);

/* Makes the offers that are due. Returns how long the scheduler may sleep; the bell rings if there
 * is reason to come back sooner. A leaving rank offers nothing. */
td_time_t td_planner_step(bool is_leaving);

/* Whether this rank has taken part in its last round, if the policy has rounds. */
bool td_planner_may_leave(void);
