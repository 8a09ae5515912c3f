// Each shard adds to its own copy of a tally, although all reach it through one resident pointer.
// RUN: %td-cc %s -o %t
// DEFINE: %{run} = env TD_SUMMARY=1 TD_POLICY=scatter TD_DEFAULT_DEVICE=any
// RUN: %{run} TD_EMULATE_ACCELERATORS=1 %alone %t 2>&1 | FileCheck %s
// RUN: %{run} TD_EMULATE_ACCELERATORS=1 %mpirun -n 2 %t 2>&1 | FileCheck %s
// CHECK: split=30
#include "check.h"

enum { BINS = 10000, LENGTH = 20 * BINS, STEPS = 30 };

int main(void)
{
    struct {
        int *bins, *tally;
    } swarm = {calloc(LENGTH, sizeof(int)), calloc(BINS, sizeof(int))};
    for (int i = 0; i < LENGTH; i++) {
        swarm.bins[i] = i % BINS;
    }
#pragma omp target data map(swarm, swarm.bins[0 : LENGTH], swarm.tally[0 : BINS])
    for (int step = 0; step < STEPS; step++) {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < LENGTH; i++) {
#pragma omp atomic
            swarm.tally[swarm.bins[i]]++;
        }
    }
    for (int bin = 0; bin < BINS; bin++) {
        EXPECT(swarm.tally[bin] == STEPS * LENGTH / BINS);
    }
    free(swarm.bins);
    free(swarm.tally);
}
