/* Seconds to find a random one of a thousand and of a million mapped ranges, in a region and in
 * omp_target_is_present, on a targetDART device and on one of stock LLVM's. */
#include "bench.h"

enum { FEW = 1000, MANY = 1000000, BATCHES = 9, BATCH = 2000 };

/* The first cell of each pair is a range. */
static long cells[MANY][2];

static void increment(int device, long *cell)
{
#pragma omp target device(device)
    ++*cell;
}

static void find(int device, long *cell)
{
    require(omp_target_is_present(cell, device), "a range is missing");
}

static void measure(const char *prefix, const char *what, int device, int ranges,
                    void (*look_up)(int, long *))
{
    double seconds[BATCHES];
    for (int batch = 0; batch < BATCHES; batch++) {
        double start = omp_get_wtime();
        for (int i = 0; i < BATCH; i++) {
            look_up(device, cells[random() % ranges]);
        }
        seconds[batch] = (omp_get_wtime() - start) / BATCH;
    }
    char name[64];
    snprintf(name, sizeof name, "%s%s%s", prefix, what, ranges == MANY ? "_many" : "");
    report(name, median_of(seconds, BATCHES));
}

static void measure_among(const char *prefix, int device, int ranges)
{
    for (int i = 0; i < ranges; i++) {
        cells[i][0] = 0;
#pragma omp target enter data device(device) map(to : cells[i][0 : 1])
    }
    measure(prefix, "region", device, ranges, increment);
    measure(prefix, "present", device, ranges, find);
    long total = 0;
    for (int i = 0; i < ranges; i++) {
#pragma omp target exit data device(device) map(from : cells[i][0 : 1])
        total += cells[i][0];
    }
    require(total == BATCHES * BATCH, "wrong result");
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    measure_among("", TARGETDART_ANY, FEW);
    measure_among("stock_", 0, FEW);
    measure_among("", TARGETDART_ANY, MANY);
    measure_among("stock_", 0, MANY);
    return MPI_Finalize();
}
