/* No shape of a real code, but a control: a blocking loop whose iterations take a fixed time. Its
 * figures show the runtime's own cost also on a machine whose cores vary in speed. */
#include "shape.h"

static const double ITERATION = 2e-6;

int main(int argc, char **argv)
{
    job_t job = begin_job(argc, argv);
    int iterations = 320 / job.shrink * job.units;
    double start = start_together();
    for (int step = 0; step < job.steps; step++) {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < iterations; i++) {
            for (double end = omp_get_wtime() + ITERATION; omp_get_wtime() < end;) {
            }
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    report_time_since("seconds", start);
    return end_job(iterations);
}
