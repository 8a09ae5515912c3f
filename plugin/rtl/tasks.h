/* tasks.h: what the patched libomp and GCC's code share with the entry points for tasks. */
#pragma once

#include "llvm/abi.h"

/* As __kmpc_omp_target_task_alloc; NULL if libomp is to do it. */
llvm_target_task_t td_tasks_allocate;

/* For omp_pause_resource on the host: the kind of pause that libomp is to make in its place. */
int td_pause_choose(int kind);

/* The stand-in for an import of that name, or NULL. An export would also take libgomp's calls. */
void *td_gnu_barrier_for(const char *name);

/* Once, if there is an OMPT tool. libomp tells it that a team of one thread has ended before the
 * plugin gets to wait for the team's regions, and to run the tasks that follow them. */
void td_tasks_wait_before_team_ends(void);
