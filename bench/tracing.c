/* Tasks of 1 ms on two ranks, split evenly and all on one. Each figure is over the CPU time within
 * the kernels, so runs with and without TD_TRACE compare even if the machine's speed changes. */
#include "compute.h"

#include <time.h>

enum { TASKS = 3000 };

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void measure(const char *wall_name, const char *cpu_name, int tasks, long steps)
{
    static double in_kernel[TASKS];
    double start = start_together(), cpu_start = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    for (int task = 0; task < tasks; task++) {
        double *seconds = &in_kernel[task];
#pragma omp target device(TARGETDART_ANY) map(from : seconds[0 : 1]) nowait
        {
            double before = seconds_on(CLOCK_THREAD_CPUTIME_ID);
            volatile double value = 1;
            value = compute(value, steps);
            *seconds = seconds_on(CLOCK_THREAD_CPUTIME_ID) - before;
        }
    }
#pragma omp taskwait
    double wall = start_together() - start;
    enum { WALL, CPU, KERNELS, SUMS };
    double own[SUMS] = {wall, seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu_start, 0}, sums[SUMS];
    for (int task = 0; task < tasks; task++) {
        own[KERNELS] += in_kernel[task];
    }
    MPI_Allreduce(own, sums, SUMS, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    report(wall_name, sums[WALL] / sums[KERNELS]);
    report(cpu_name, sums[CPU] / sums[KERNELS]);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    long steps = steps_for(0.001);
    measure("balanced", "balanced_cpu", TASKS / 2, steps);
    measure("one_rank", "one_rank_cpu", own_rank() == 0 ? TASKS : 0, steps);
    return MPI_Finalize();
}
