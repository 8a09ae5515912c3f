/* The job's imbalance before and after balancing, for TD_SUMMARY. */

#include "job/job.h"
#include "scheduler/ledger.h"
#include "support/log.h"
#include "trace/metrics.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    char text[16];
} percentage_t;

/* Not with %f, which follows the locale. */
static percentage_t percentage_of(const double *loads)
{
    percentage_t result = {"nan"};
    for (int rank = 0; rank < td_job.ranks; rank++) {
        if (!isfinite(loads[rank]) || loads[rank] < 0) {
            return result;
        }
    }
    double fraction = td_metrics_of(loads, td_job.ranks).imbalance_percentage;
    if (!isnan(fraction)) {
        int tenths = (int)lround(1000 * fraction);
        snprintf(result.text, sizeof result.text, "%d.%d%%", tenths / 10, tenths % 10);
    }
    return result;
}

/* Without a progress thread, ranks arrive here at any time, and must not spin. */
static void gather(double own, double *all)
{
    MPI_Request request = MPI_REQUEST_NULL;
    PMPI_Igather(&own, 1, MPI_DOUBLE, all, 1, MPI_DOUBLE, 0, td_job.world, &request);
    int is_done = 0;
    for (td_time_t start = td_now();
         PMPI_Test(&request, &is_done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !is_done;) {
        td_sleep(td_backoff(td_now() - start, 5 * TD_MILLISECOND));
    }
}

void td_imbalance_report(void)
{
    if (!td_job.reports_imbalance) {
        return;
    }
    td_rank_load_t load = td_ledger_load();
    double *before = td_allocate_zeroed(2 * (size_t)td_job.ranks, sizeof *before);
    double *after = before + td_job.ranks;
    gather(load.before, before);
    gather(load.after, after);
    if (td_job.rank == 0) {
        td_note("ranks=%d imbalance_before=%s imbalance_after=%s", td_job.ranks,
                percentage_of(before).text, percentage_of(after).text);
    }
    free(before);
}
