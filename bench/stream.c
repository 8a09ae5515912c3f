/* Seconds for a round of copy, scale, add, triad and dot, as blocking regions without map clauses
 * on resident arrays, on a targetDART device and on one of stock LLVM's. */
#include "bench.h"

#include <unistd.h>

enum { LENGTH = 1 << 22, TURNS = 4, ROUNDS = 12 };

static int threads_on(int device)
{
    int threads = 0;
#pragma omp target teams distribute parallel for device(device) reduction(max : threads)
    for (int i = 0; i < LENGTH; i++) {
        threads = omp_get_num_teams() * omp_get_num_threads();
    }
    return threads;
}

static void fill(int device, double *a, double *b, double *c)
{
#pragma omp target teams distribute parallel for device(device)
    for (int i = 0; i < LENGTH; i++) {
        a[i] = 1;
        b[i] = c[i] = 0;
    }
}

/* With this scalar a round only negates the arrays, so its result is exact and always the same. */
static double time_round(int device, double *a, double *b, double *c)
{
    double scalar = -1, dot = 0, start = omp_get_wtime();
#pragma omp target teams distribute parallel for device(device)
    for (int i = 0; i < LENGTH; i++) {
        c[i] = a[i];
    }
#pragma omp target teams distribute parallel for device(device)
    for (int i = 0; i < LENGTH; i++) {
        b[i] = scalar * c[i];
    }
#pragma omp target teams distribute parallel for device(device)
    for (int i = 0; i < LENGTH; i++) {
        c[i] = a[i] + b[i];
    }
#pragma omp target teams distribute parallel for device(device)
    for (int i = 0; i < LENGTH; i++) {
        a[i] = b[i] + scalar * c[i];
    }
#pragma omp target teams distribute parallel for device(device) reduction(+ : dot)
    for (int i = 0; i < LENGTH; i++) {
        dot += a[i] * b[i];
    }
    double seconds = omp_get_wtime() - start;
    require(dot == LENGTH, "wrong result");
    return seconds;
}

/* The arrays are mapped anew, so that neither side keeps a lucky or unlucky choice of pages. */
static void take_turn(int device, double *seconds)
{
    static double a[LENGTH], b[LENGTH], c[LENGTH];
    // The other side's threads spin for 200 ms after their last region.
    usleep(250000);
#pragma omp target data device(device) map(alloc : a, b, c)
    {
        fill(device, a, b, c);
        time_round(device, a, b, c);
        for (int round = 0; round < ROUNDS; round++) {
            seconds[round] = time_round(device, a, b, c);
        }
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    require(threads_on(TARGETDART_ANY) == threads_on(0), "the thread counts differ");

    double targetdart[TURNS * ROUNDS], stock[TURNS * ROUNDS];
    for (int turn = 0; turn < TURNS; turn++) {
        take_turn(TARGETDART_ANY, targetdart + turn * ROUNDS);
        take_turn(0, stock + turn * ROUNDS);
    }
    report("targetdart", median_of(targetdart, TURNS * ROUNDS));
    report("stock", median_of(stock, TURNS * ROUNDS));
    return MPI_Finalize();
}
