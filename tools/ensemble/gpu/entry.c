/* The only use of LLVM's OpenMP device runtime: one parallel region wakes the team's threads. */
#include "runtime/team.h"

#include <omp.h>

#pragma omp begin declare target

/* LLVM gives the region a multiple of 32 threads, or one. */
void td_ensemble_run_team(const td_request_t *requests, const char *text, td_result_t *results,
                          uint32_t count, uint32_t *next_p)
{
    td_team_prepare(requests, text, results, count, next_p);
#pragma omp parallel
    td_team_run(omp_get_num_threads());
}

#pragma omp end declare target
