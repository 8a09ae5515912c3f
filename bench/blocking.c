/* Seconds for a step of blocking regions on resident data, on the default device. */
#include "bench.h"

enum { ROUNDS = 15, SHORT = 256, LONG = 400000 };

static double *on_device, *on_host;

static void update(int count)
{
    double *values = on_device;
#pragma omp target teams distribute parallel for
    for (int i = 0; i < count; i++) {
        values[i] = values[i] * 0.5 + 1;
    }
}

static void short_update(void)
{
    update(SHORT);
}

static void short_sum(void)
{
    double *values = on_device, sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 0; i < SHORT; i++) {
        sum += values[i];
    }
    require(sum > SHORT, "the sum");
}

static void one_thread(void)
{
    double *values = on_device;
#pragma omp target
    values[0] = 2;
}

static void with_host_loop(void)
{
#pragma omp parallel for
    for (int i = 0; i < LONG; i++) {
        on_host[i] = on_host[i] * 0.5 + 1;
    }
    update(LONG);
}

static void from_team(void)
{
#pragma omp parallel for
    for (int part = 0; part < 64; part++) {
        double *values = on_device + part * SHORT;
#pragma omp target teams distribute parallel for
        for (int i = 0; i < SHORT; i++) {
            values[i] = values[i] * 0.5 + 1;
        }
    }
}

static void measure(const char *name, void (*step)(void), int steps)
{
    double seconds[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double start = omp_get_wtime();
        for (int i = 0; i < steps; i++) {
            step();
        }
        seconds[round] = (omp_get_wtime() - start) / steps;
    }
    report(name, median_of(seconds, ROUNDS));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    on_host = calloc(LONG, sizeof *on_host);
    double *values = on_device = calloc(LONG, sizeof *on_device);
#pragma omp target data map(to : values[0 : LONG])
    {
        measure("short", short_update, 4000);
        measure("sum", short_sum, 4000);
        measure("serial", one_thread, 4000);
        measure("host", with_host_loop, 200);
        measure("team", from_team, 100);
    }
    return MPI_Finalize();
}
