/* policy_predictive.h: runs the predictive policy on this rank's real work. Only the progress
 * thread. */
#pragma once

#include "balancer/agent.h"

void td_broker_open(td_bell_t *bell);
void td_broker_close(void);

/* Makes the offers that are due. Returns how long the progress thread may sleep; the bell rings if
 * there is reason to come back sooner. A leaving rank offers nothing. */
td_time_t td_broker_step(bool is_leaving);

/* These pass events on to the agent in agent.h, and do nothing unless the broker is open. */
td_outlook_t td_broker_tell(int rank);
void td_broker_hear(int rank, td_outlook_t outlook);
void td_broker_hint(int origin, uint64_t span);
bool td_broker_admit(td_terms_t terms);

/* The agent, or NULL unless the broker is open. */
td_agent_t *td_broker_agent(void);
