/* serial_teams.h: works around libomp 19, which mishandles unfinished detached tasks in a team of
 * one thread. That is the team of a rank that is bound to one core. */
#pragma once

#include "llvm/abi.h"

/* If the calling thread is alone in its team, waits for the regions of all the team's tasks. */
void td_serial_team_settle(int32_t thread);

/* Before libomp begins a barrier, a serialized parallel region, and a taskloop. */
void td_serial_team_before_barrier(int32_t thread);
void td_serial_team_before_nesting(const llvm_ident_t *ident, int32_t thread);
void td_serial_team_before_taskloop(llvm_task_t *pattern);
