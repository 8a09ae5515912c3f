/* teams.h: the OpenMP threads of a kernel that runs on this rank's cores. */
#pragma once

#include "task/task.h"
#include "llvm/abi.h"

/* Sets up the calling executor's threads for the next kernel, which may use `threads` of them. */
void td_teams_prepare(const td_launch_t *launch, int threads);

/* Makes the calling executor known to libomp, which then resets its binding. */
void td_teams_meet_libomp(void);

/* Any thread. All that the CPU has for kernels. */
int td_teams_cpu_threads(void);

/* Around a kernel on the CPU that holds `width` threads. They are bound to the rank's share. */
void td_teams_enter_cpu(const td_launch_t *launch, int lane, int width);
void td_teams_leave_cpu(int width);

/* The same on the thread that has created the task, which keeps its binding. A parallel region
 * gets `threads`. */
void td_teams_enter_creator(const td_launch_t *launch, int width, int threads, bool is_in_team);
void td_teams_leave_creator(const td_launch_t *launch);

/* Whether the executor's kernel is a `teams` construct, whose threads are settled at its start. */
bool td_teams_are_fixed(void);
bool td_teams_have_one_iteration_each(void);

/* Whether the kernel's thread is to be its one team, without a league. Inside a host's team, libomp
 * would take that team for the league, and have it join the reductions. */
bool td_teams_skip_league(void);

/* Before a `teams` construct, with its clauses or zeros. */
void td_teams_push(const llvm_ident_t *ident, int32_t thread, int32_t teams, int32_t threads);

/* On an executor, completes what a kernel's num_teams and thread_limit clauses leave at zero. */
void td_teams_complete(int32_t *teams_p, int32_t *threads_p);
