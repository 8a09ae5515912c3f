/* Work for a core, of a chosen length. */
#pragma once

#include "bench.h"

/* Kept out of line, so that the host and the kernel run the same instructions. */
__attribute__((noinline, unused)) static double compute(double value, long steps)
{
    for (long step = 0; step < steps; step++) {
        value = value * 0.999999 + 1;
    }
    return value;
}

/* Collective: all ranks get the same number. */
static inline long steps_for(double seconds)
{
    enum { TRIAL = 2000000 };
    double quickest = 1;
    for (volatile double value = 0; value >= 0 && value < 20; value++) {
        double start = omp_get_wtime();
        require(compute(value, TRIAL) > 0, "calibration");
        double elapsed = omp_get_wtime() - start;
        quickest = elapsed < quickest ? elapsed : quickest;
    }
    long steps = (long)(TRIAL * seconds / quickest);
    MPI_Bcast(&steps, 1, MPI_LONG, 0, MPI_COMM_WORLD);
    return steps;
}
