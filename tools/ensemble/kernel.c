/* The task that runs a batch. It is compiled at each link, for the host and for every device. */
#include "program.h"

#ifndef __NVPTX__
#include "cpu/runtime.h"

#include <omp.h>
#endif

const int td_ensemble_has_gpu_code = TD_HAS_GPU_CODE;
const int td_ensemble_has_parallel_regions = TD_HAS_PARALLEL_REGIONS;

#pragma omp begin declare target
static void run_team(td_batch_t batch)
{
#ifdef __NVPTX__
    td_ensemble_run_team(batch.requests, batch.text, batch.results, batch.count, batch.width,
                         batch.thread_limit, &batch.results->taken);
#else
    /* libomp starts at most a team for each CPU, so each sees to its share of the width. */
    uint32_t teams = (uint32_t)omp_get_num_teams(), team = (uint32_t)omp_get_team_num();
    batch.width = batch.width / teams + (team < batch.width % teams);
    td_program_t program;
    td_program_describe(&program);
    td_cpu_run_batch(&program, &batch);
#endif
}
#pragma omp end declare target

void td_ensemble_submit(const td_batch_t *batch)
{
    const td_request_t *requests = batch->requests;
    const char *text = batch->text;
    td_result_t *results = batch->results;
    uint32_t count = batch->count, limit = batch->thread_limit, threads = batch->threads;
    uint32_t width = batch->width < count ? batch->width : count;
    bool is_direct = batch->is_direct;
    results->taken = 0;
#pragma omp target teams num_teams(width) thread_limit(limit) device(batch -> device)              \
    nowait map(to : requests[ : count], text[ : batch->text_size]) map(tofrom : results[ : count]) \
    depend(out : results[0])
    run_team((td_batch_t){.requests = requests,
                          .results = results,
                          .count = count,
                          .text = text,
                          .width = width,
                          .thread_limit = limit,
                          .threads = threads,
                          .is_direct = is_direct});
}
