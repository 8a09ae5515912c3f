/* network STEPS TASKS BYTES_IN BYTES_OUT RESIDENT: rank 0 creates all tasks, of 5 ms each. */
#include "bench.h"

#include <time.h>

static double thread_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void add(const char *input, long in, char *output, long out)
{
#pragma omp target device(TARGETDART_ANY) nowait map(to : input[0 : in]) map(from : output[0 : out])
    {
        /* By the thread's clock, so that only what else runs on its core makes it longer. */
        for (double end = thread_seconds() + 0.005; thread_seconds() < end;) {
        }
        for (long i = 0; i < out; i++) {
            output[i] = (char)(input[i % 8] + 1);
        }
    }
}

static void run_step(const char *inputs, long in, char *outputs, long out, long tasks, int resident)
{
    for (char *output = outputs; output < outputs + tasks * out; output += out, inputs += in) {
        output[out - 1] = 0;
#pragma omp target enter data device(TARGETDART_ANY) map(alloc : output[0 : out]) if (resident)
        add(inputs, in, output, out);
    }
#pragma omp taskwait
    for (char *output = outputs; output < outputs + tasks * out; output += out) {
#pragma omp target exit data device(TARGETDART_ANY) map(from : output[0 : out]) if (resident)
        require(output[out - 1] == 1, "wrong result");
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    require(argc == 6, "usage: network STEPS TASKS BYTES_IN BYTES_OUT RESIDENT");
    long steps = atol(argv[1]), tasks = own_rank() == 0 ? atol(argv[2]) : 0;
    long in = atol(argv[3]), out = atol(argv[4]);
    char *inputs = calloc(tasks * (in + out) + 1, 1);
    require(inputs != NULL, "out of memory");
    double start = start_together();
    for (long step = 0; step < steps; step++) {
        run_step(inputs, in, inputs + tasks * in, out, tasks, atoi(argv[5]));
    }
    report_time_since("seconds", start);
    free(inputs);
    return MPI_Finalize();
}
