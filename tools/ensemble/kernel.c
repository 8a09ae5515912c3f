/* The task that runs a batch. It is compiled at each link, for the host and for every device. */
#include "batch.h"

#ifdef __NVPTX__
#include "gpu/program.h"
#else
#include <omp.h>

/* The CPU's image is linked by itself, and finds it in the loader. */
#pragma weak td_cpu_run_batch
#endif

const int td_ensemble_has_gpu_code = TD_HAS_GPU_CODE;
const int td_ensemble_has_parallel_regions = TD_HAS_PARALLEL_REGIONS;

#pragma omp begin declare target
static void run_team(const td_request_t *requests, const char *text, td_result_t *results,
                     uint32_t count, uint32_t width)
{
#ifdef __NVPTX__
    td_ensemble_run_team(requests, text, results, count, &results->taken);
#else
    if (omp_get_team_num() == 0) {
        td_cpu_run_batch(requests, text, results, count, width);
    }
#endif
}
#pragma omp end declare target

void td_ensemble_submit(const td_batch_t *batch)
{
    const td_request_t *requests = batch->requests;
    const char *text = batch->text;
    td_result_t *results = batch->results;
    uint32_t count = batch->count, width = batch->width, limit = batch->thread_limit;
#pragma omp target teams num_teams(width) thread_limit(limit) device(batch -> device)              \
    nowait map(to : requests[ : count], text[ : batch->text_size]) map(tofrom : results[ : count]) \
    depend(out : results[0])
    run_team(requests, text, results, count, width);
}
