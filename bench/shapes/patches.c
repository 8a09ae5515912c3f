/* A `nowait` task for each resident patch of 512 KiB. The host updates two rows of each. */
#include "shape.h"

#include <math.h>
#include <string.h>

enum { WIDTH = 256, MOST_PATCHES = 256 };

static double *now[MOST_PATCHES], *next[MOST_PATCHES];

static void relax(const double *in, double *out, int cells)
{
#ifdef TIMED /* a control, for machines whose cores vary in speed */
#pragma omp target nowait
    for (double end = omp_get_wtime() + 16e-9 * cells; omp_get_wtime() < end;) {
        out[WIDTH] = in[WIDTH];
    }
#else
#pragma omp target teams distribute parallel for nowait
    for (int i = WIDTH; i < cells - WIDTH; i++) {
        out[i] = log(exp(in[i - WIDTH]) + exp(in[i + WIDTH])) - M_LN2;
    }
#endif
}

static void copy_row(double *from, double *to)
{
#pragma omp target update from(from[0 : WIDTH])
    memcpy(to, from, WIDTH * sizeof *to);
#pragma omp target update to(to[0 : WIDTH])
}

int main(int argc, char **argv)
{
    job_t job = begin_job(argc, argv);
    int patches = job.units, cells = (2 + 254 / job.shrink) * WIDTH;
    require(patches <= MOST_PATCHES, "too many patches");
    for (int p = 0; p < patches; p++) {
        double *in = now[p] = new_field(cells), *out = next[p] = new_field(cells);
#pragma omp target enter data map(to : in[0 : cells], out[0 : cells])
    }
    double start = start_together();
    for (int step = 0; step < job.steps; step++) {
        for (int p = 0; p < patches; p++) {
            double *in = now[p];
            relax(in, next[p], cells);
            now[p] = next[p];
            next[p] = in;
        }
#pragma omp taskwait
        for (int p = 0; p < patches; p++) {
            double *upper = now[p], *lower = now[(p + 1) % patches];
            copy_row(upper + cells - 2 * WIDTH, lower);
            copy_row(lower + WIDTH, upper + cells - WIDTH);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    report_time_since("seconds", start);
    double sum = 0;
    for (int p = 0; p < patches; p++) {
        sum += sum_of_resident(now[p], cells);
    }
    return end_job(sum);
}
