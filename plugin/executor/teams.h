/* teams.h: the OpenMP threads of a kernel that runs on this rank's cores. */
#pragma once

#include "task/task.h"

/* Sets up the calling executor's threads for the next kernel, which may use `threads` of them. */
void td_teams_prepare(const td_launch_t *launch, int threads);

/* Makes the calling executor known to libomp, which then resets its binding. */
void td_teams_meet_libomp(void);

/* Threads for a kernel on the CPU; binds the calling executor and its team to the rank's share. */
int td_teams_place(void);

/* On an executor, completes what a kernel's num_teams and thread_limit clauses leave at zero. */
void td_teams_complete(int32_t *teams_p, int32_t *threads_p);
