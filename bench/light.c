/* Seconds for steps of tasks that gain little or nothing from moving, on two ranks.
 * usage: light resident|mapped|busy SWEEPS STEPS
 *
 * resident  48/16 patches of 2 MiB; the host reads and writes one row of each at every step
 * mapped    48/16 tasks that map 1 MiB in and 1 MiB out
 * busy      48/0 tasks without data, while rank 1 does as much work on the host
 */
#include "compute.h"

#include <string.h>

enum { MOST_TASKS = 48, EDGE = 512, PATCH = EDGE * EDGE };

static int tasks, sweeps;
static double *now[MOST_TASKS], *next[MOST_TASKS];

static void relax(const double *in, double *out, int cells, int times)
{
    for (int row = EDGE; row < cells - EDGE; row += EDGE) {
        for (int sweep = 0; sweep < times; sweep++) {
            for (int i = row; i < row + EDGE; i++) {
                out[i] = (sweep > 0 ? 0.2 * out[i] : 0) + 0.4 * (in[i - EDGE] + in[i + EDGE]);
            }
        }
    }
}

static void step_resident(void)
{
    for (int task = 0; task < tasks; task++) {
        double *in = now[task], *out = next[task];
#pragma omp target device(TARGETDART_ANY) nowait
        relax(in, out, PATCH, sweeps);
        now[task] = out;
        next[task] = in;
    }
#pragma omp taskwait
    for (int task = 0; task < tasks; task++) {
        double *own = now[task], *neighbour = now[(task + 1) % tasks];
#pragma omp target update device(TARGETDART_ANY) from(own[PATCH - 2 * EDGE : EDGE])
        memcpy(neighbour, own + PATCH - 2 * EDGE, EDGE * sizeof *own);
#pragma omp target update device(TARGETDART_ANY) to(neighbour[0 : EDGE])
    }
}

static void step_mapped(void)
{
    for (int task = 0; task < tasks; task++) {
        double *in = now[task], *out = next[task];
#pragma omp target device(TARGETDART_ANY) nowait map(to : in[0 : PATCH / 2])                       \
    map(from : out[0 : PATCH / 2])
        relax(in, out, PATCH / 2, sweeps);
    }
#pragma omp taskwait
}

static void step_busy(void)
{
    long steps = 100000L * sweeps;
    for (int task = 0; task < MOST_TASKS; task++) {
        double *out = next[task];
        if (own_rank() == 0) {
#pragma omp target device(TARGETDART_ANY) nowait map(from : out[0 : 1])
            out[0] = compute(task, steps);
        } else {
            out[0] = compute(task, steps);
        }
    }
#pragma omp taskwait
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    require(argc == 4, "give a shape, the sweeps and the steps");
    void (*step)(void) = strcmp(argv[1], "resident") == 0 ? step_resident
                         : strcmp(argv[1], "mapped") == 0 ? step_mapped
                                                          : step_busy;
    sweeps = atoi(argv[2]);
    tasks = own_rank() == 0 ? MOST_TASKS : MOST_TASKS / 3;
    for (int task = 0; task < MOST_TASKS; task++) {
        double *in = now[task] = malloc(PATCH * sizeof *in);
        double *out = next[task] = malloc(PATCH * sizeof *out);
        for (int i = 0; i < PATCH; i++) {
            in[i] = out[i] = 1 + i % 7;
        }
        if (step == step_resident && task < tasks) {
#pragma omp target enter data device(TARGETDART_ANY) map(to : in[0 : PATCH], out[0 : PATCH])
        }
    }
    double start = start_together();
    for (int i = 0; i < atoi(argv[3]); i++) {
        step();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    report_time_since("seconds", start);
    return MPI_Finalize();
}
