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

/* Before a slice on a helper. */
void td_teams_enter_helper(const td_launch_t *launch);

/* On one of the program's threads. Its idle OpenMP threads would spin for 200 ms; this sends them
 * to sleep, unless the user has chosen how they wait. */
void td_teams_rest(void);

/* Whether the executor's kernel is a `teams` construct, whose threads are settled at its start. */
bool td_teams_are_fixed(void);
bool td_teams_have_one_iteration_each(void);

/* How a `teams` construct runs. */
typedef struct {
    int32_t teams;        /* that the kernel is to see; 0 if any number will do */
    int32_t most_teams;   /* that a clause or its creator allows; or 0 */
    int32_t real_teams;   /* that libomp is asked for */
    int32_t threads;      /* of each */
    int32_t thread_limit; /* as the kernel is told */
    bool has_league;      /* or the kernel's thread is the one real team */
} td_teams_plan_t;

/* Before a `teams` construct, with its clauses or zeros. */
void td_teams_push(const llvm_ident_t *ident, int32_t thread, int32_t teams, int32_t threads);
void td_teams_push_range(const llvm_ident_t *ident, int32_t thread, int32_t fewest, int32_t most,
                         int32_t threads);

/* At the construct, whether or not it has clauses. */
td_teams_plan_t td_teams_begin(void);

/* Tells libomp of the plan. If that has a league, __kmpc_fork_teams must follow. */
void td_teams_fork(const llvm_ident_t *ident, const td_teams_plan_t *plan);
