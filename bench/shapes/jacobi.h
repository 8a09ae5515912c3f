/* One blocking `collapse(2)` kernel with a maximum, an Allreduce and a halo exchange. The file that
 * includes this has defined blend() and ROWS_IN_UNIT. */
#pragma once

#include "shape.h"

#include <math.h>

static inline int solve(int argc, char **argv)
{
    job_t job = begin_job(argc, argv);
    int width = 1024, rows = 2 + ROWS_IN_UNIT / job.shrink * job.units, cells = rows * width;
    double *in = new_field(cells), *out = new_field(cells), change = 0;
#pragma omp target enter data map(to : in[0 : cells], out[0 : cells])
    double start = start_together();
    for (int step = 0; step < job.steps; step++) {
        change = 0;
#pragma omp target teams distribute parallel for collapse(2) reduction(max : change)
        for (int row = 1; row < rows - 1; row++) {
            for (int column = 1; column < width - 1; column++) {
                int i = row * width + column;
                out[i] = blend(in[i], in[i - 1] + in[i + 1], in[i - width] + in[i + width]);
                change = fmax(change, fabs(out[i] - in[i]));
            }
        }
        change = over_all_ranks(change, MPI_MAX);
        exchange_halos(&job, out, rows, width);
        double *old = in;
        in = out;
        out = old;
    }
    report_time_since("seconds", start);
    return end_job(change + sum_of_resident(in, cells));
}
