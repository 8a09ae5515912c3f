/* `nowait` tasks that each write 16 rows of one resident grid, and a halo exchange. */
#include "shape.h"

#include <math.h>

enum { SLAB = 16 };

int main(int argc, char **argv)
{
    job_t job = begin_job(argc, argv);
    int width = 4096 / job.shrink, rows = 2 + SLAB * job.units, cells = rows * width;
    double *in = new_field(cells), *out = new_field(cells);
#pragma omp target enter data map(to : in[0 : cells], out[0 : cells])
    double start = start_together();
    for (int step = 0; step < job.steps; step++) {
        for (int row = 1; row < rows - 1; row += SLAB) {
#pragma omp target teams distribute parallel for nowait
            for (int i = row * width; i < (row + SLAB) * width; i++) {
                out[i] = log(exp(in[i - width]) + exp(in[i + width])) - M_LN2;
            }
        }
#pragma omp taskwait
        exchange_halos(&job, out, rows, width);
        double *old = in;
        in = out;
        out = old;
    }
    report_time_since("seconds", start);
    return end_job(sum_of_resident(in, cells));
}
