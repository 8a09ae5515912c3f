/* 200 compute tasks of 5 ms on two ranks, split 100/100 and 200/0, without and with data. */
#include "compute.h"

enum { TASKS = 200, LENGTH = (1 << 20) / sizeof(double) };

static void measure(const char *name, int tasks, long steps)
{
    double results[TASKS] = {0}, expected = compute(1, steps);
    double start = start_together();
    for (int task = 0; task < tasks; task++) {
#pragma omp target device(TARGETDART_ANY) map(from : results[task : 1]) nowait
        results[task] = task + compute(1, steps);
    }
#pragma omp taskwait
    report_time_since(name, start);
    for (int task = 0; task < tasks; task++) {
        require(results[task] == task + expected, "wrong result");
    }
}

/* Each task has 1 MiB of input and 1 MiB of output to itself. */
static void measure_with_data(const char *name, int tasks, long steps)
{
    size_t total = (size_t)tasks * LENGTH;
    double *inputs = calloc(2 * total + 1, sizeof *inputs), expected = compute(1, steps);
    require(inputs != NULL, "out of memory");
    double *outputs = inputs + total;
    for (size_t i = 0; i < total; i++) {
        inputs[i] = (double)i;
        outputs[i] = -1;
    }
    double start = start_together();
    for (int task = 0; task < tasks; task++) {
        double *in = inputs + task * LENGTH, *out = outputs + task * LENGTH;
#pragma omp target device(TARGETDART_ANY) map(to : in[0 : LENGTH]) map(from : out[0 : LENGTH])     \
    nowait
        {
            double offset = compute(1, steps);
            for (int i = 0; i < LENGTH; i++) {
                out[i] = in[i] + offset;
            }
        }
    }
#pragma omp taskwait
    report_time_since(name, start);
    for (size_t i = 0; i < total; i++) {
        require(outputs[i] == (double)i + expected, "wrong result");
    }
    free(inputs);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    long steps = steps_for(0.005);
    measure("balanced", TASKS / 2, steps);
    measure("one_rank", own_rank() == 0 ? TASKS : 0, steps);
    measure_with_data("balanced_data", TASKS / 2, steps);
    measure_with_data("one_rank_data", own_rank() == 0 ? TASKS : 0, steps);
    return MPI_Finalize();
}
