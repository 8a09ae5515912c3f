/* For the driver's double, which sets the time of each copy and kernel.
 * usage: modelled tasks COUNT MIB   deferred regions with so many MiB in and out, from malloc
 *        modelled blocking          short blocking regions on resident data
 * Device 0 is LLVM's own, which the plugin passes on. */
#include "bench.h"

#include <dlfcn.h>
#include <string.h>

enum { ROUNDS = 101, REGIONS = 1000, LENGTH = 256 };

static double time_tasks(int device, int count, size_t size, const char *in, char *out)
{
    double start = omp_get_wtime();
    for (int t = 0; t < count; t++) {
        const char *from = in + t * size;
        char *to = out + t * size;
#pragma omp target device(device) map(to : from[0 : size]) map(from : to[0 : size]) nowait
        to[size - 1] = (char)(from[size - 1] + 1);
    }
#pragma omp taskwait
    double seconds = omp_get_wtime() - start;
    require(out[count * size - 1] == 2, "a task's result is wrong");
    return seconds;
}

static void measure_tasks(int count, size_t size)
{
    char *in = malloc(count * size), *out = malloc(count * size);
    require(in != NULL && out != NULL, "out of memory");
    memset(in, 1, count * size);
    memset(out, 1, count * size);
    time_tasks(TARGETDART_OFFLOAD, 8, size, in, out);
    report("offload", time_tasks(TARGETDART_OFFLOAD, count, size, in, out));
    free(in);
    free(out);
}

static double time_regions(int device, double *a, const double *b)
{
    double start = omp_get_wtime();
    for (int region = 0; region < REGIONS; region++) {
#pragma omp target teams distribute parallel for device(device)
        for (int i = 0; i < LENGTH; i++) {
            a[i] += b[i];
        }
    }
    return 1e6 * (omp_get_wtime() - start) / REGIONS;
}

static void measure_blocking(void)
{
    static double a[LENGTH], b[LENGTH], times[2][ROUNDS];
    long (*count)(const char *) =
        (long (*)(const char *))dlsym(dlopen("libcuda.so.1", RTLD_NOW), "double_count");
    const int devices[] = {0, TARGETDART_OFFLOAD};
    double calls[2] = {0};
    for (int way = 0; way < 2; way++) {
#pragma omp target enter data device(devices[way]) map(to : a, b)
    }
    for (int round = 0; round < ROUNDS; round++) {
        for (int way = 0; way < 2; way++) {
            long before = count(NULL);
            times[way][round] = time_regions(devices[way], a, b);
            calls[way] = (double)(count(NULL) - before) / REGIONS;
        }
    }
    report("stock", median_of(times[0], ROUNDS));
    report("offload", median_of(times[1], ROUNDS));
    report("stock_calls", calls[0]);
    report("offload_calls", calls[1]);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (argc == 4) {
        measure_tasks(atoi(argv[2]), (size_t)atoi(argv[3]) << 20);
    } else {
        measure_blocking();
    }
    return MPI_Finalize();
}
