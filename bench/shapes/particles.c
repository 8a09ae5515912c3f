/* One kernel over arrays that are attached to a struct, with an atomic tally. */
#include "shape.h"

#include <math.h>

#ifndef BINS
#define BINS (1 << 16)
#endif

enum { FLIGHTS = 8 };

typedef struct {
    double *place, *speed;
    int *tally;
} swarm_t;

int main(int argc, char **argv)
{
    job_t job = begin_job(argc, argv);
    int count = 4096 / job.shrink * job.units;
    swarm_t swarm = {new_field(count), new_field(count), calloc(BINS, sizeof(int))};
#pragma omp target enter data map(to : swarm, swarm.place[0 : count], swarm.speed[0 : count],      \
                                      swarm.tally[0 : BINS])
    double start = start_together();
    for (int step = 0; step < job.steps; step++) {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < count; i++) {
            for (int flight = 0; flight < FLIGHTS; flight++) {
                swarm.speed[i] += 0.01 * sin(swarm.place[i] + i);
                swarm.place[i] += 0.01 * swarm.speed[i];
            }
            long bin = (long)(fabs(swarm.place[i]) * 1e6) % BINS;
#pragma omp atomic
            swarm.tally[bin] += 1;
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    report_time_since("seconds", start);
#pragma omp target update from(swarm.tally[0 : BINS])
    double moment = 0;
    for (int bin = 0; bin < BINS; bin++) {
        moment += (double)bin * swarm.tally[bin];
    }
    return end_job(moment + sum_of_resident(swarm.place, count));
}
