/* serial_teams.h: works around libomp 19, which mishandles unfinished detached tasks in a team of
 * one thread. That is the team of a rank that is bound to one core. */
#pragma once

#include <stdint.h>

/* If the calling thread is alone in its team, waits for the regions of all the team's tasks. */
void td_serial_team_settle(int32_t thread);
