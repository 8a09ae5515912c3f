/* policies.h: gives a policy the ranks' loads and carries out its moves. Only the progress thread's
 * thread. */
#pragma once

#include "transport/wire.h"

void td_planner_open(td_bell_t *bell);
void td_planner_close(void);

/* For each message from, and to, the rank. */
void td_planner_hear(int rank, td_header_t header);
td_header_t td_planner_tell(int rank);

/* Whether this rank wants an offered task. */
bool td_planner_admit(uint64_t origin_backlog, td_terms_t terms);

/* Makes the offers that are due. Returns how long the progress thread may sleep; the bell rings if
 * there is reason to come back sooner. A leaving rank offers nothing. */
td_time_t td_planner_step(bool is_leaving);

/* Whether this rank has taken part in its last round, if the policy has rounds. */
bool td_planner_may_leave(void);
