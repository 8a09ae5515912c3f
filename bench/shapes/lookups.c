/* One kernel a step, usually launched once: random reads of a table, and an integer sum. */
#include "shape.h"

#include <stdint.h>

enum { TABLE = 1 << 16, READS = 32 };

int main(int argc, char **argv)
{
    job_t job = begin_job(argc, argv);
    long lookups = 100000L / job.shrink * job.units, hits = 0;
    double *table = new_field(TABLE);
#pragma omp target enter data map(to : table[0 : TABLE])
    double start = start_together();
    for (int step = 0; step < job.steps; step++) {
#pragma omp target teams distribute parallel for reduction(+ : hits)
        for (long i = 0; i < lookups; i++) {
            uint64_t seed = (uint64_t)i;
            for (int read = 0; read < READS; read++) {
                seed = seed * 6364136223846793005U + 1442695040888963407U;
                seed += table[(seed >> 33) % TABLE] > 1.5;
            }
            hits += (long)(seed >> 63);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    report_time_since("seconds", start);
    return end_job((double)hits);
}
