/* Steps of blocking regions on resident data: their time over that on LLVM's host device. */
#include "bench.h"

enum { ROUNDS = 101, SHORT = 256, LONG = 400000 };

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
        /* Without the clause, LLVM 19 fails an assertion on a worker that has been in a league. */
#pragma omp target teams distribute parallel for num_teams(1)
        for (int i = 0; i < SHORT; i++) {
            values[i] = values[i] * 0.5 + 1;
        }
    }
}

static const int devices[] = {0, TARGETDART_ANY};

/* In short turns, so that the machine's drift affects both alike. */
static void measure(const char *name, void (*step)(void), int steps)
{
    double ratios[ROUNDS], stock[ROUNDS], seconds[2];
    for (int round = 0; round < ROUNDS; round++) {
        for (int turn = round; turn < round + 2; turn++) {
            omp_set_default_device(devices[turn % 2]);
            step();
            double start = omp_get_wtime();
            for (int i = 0; i < steps; i++) {
                step();
            }
            seconds[turn % 2] = (omp_get_wtime() - start) / steps;
        }
        stock[round] = seconds[0];
        ratios[round] = seconds[1] / seconds[0];
    }
    printf("%s %.9g\n%s_stock %.9g\n", name, median_of(ratios, ROUNDS), name,
           median_of(stock, ROUNDS));
}

int main(void)
{
    on_host = calloc(LONG, sizeof *on_host);
    double *values = on_device = calloc(LONG, sizeof *on_device);
#pragma omp target data map(to : values[0 : LONG]) device(devices[0])
#pragma omp target data map(to : values[0 : LONG]) device(devices[1])
    {
        measure("short", short_update, 500);
        measure("sum", short_sum, 500);
        measure("serial", one_thread, 500);
        measure("host", with_host_loop, 30);
        measure("team", from_team, 10);
    }
}
