/* Seconds and heap bytes for each scattered update of ranges that live on another rank, at one size
 * and at ten times that. Run on two ranks under TD_POLICY=scatter. */
#include "bench.h"

#include <malloc.h>

enum { SMALLEST_KEPT = 1024 + 128, FEW = 2000 }; /* cells; updates */

static size_t heap(void)
{
    struct mallinfo2 usage = mallinfo2();
    return usage.uordblks + usage.hblkhd;
}

static void increment(int *cells, long length)
{
#pragma omp target device(TARGETDART_ANY) nowait
    for (long i = 0; i < length; i++) {
        cells[i]++;
    }
}

static void measure(const char *name, long ranges, long updates)
{
    long length = SMALLEST_KEPT * (updates / ranges);
    int *all = calloc(ranges * length, sizeof *all);
    for (int *cells = all; cells < all + ranges * length; cells += length) {
#pragma omp target enter data device(TARGETDART_ANY) map(to : cells[0 : length])
        increment(cells, length);
    }
#pragma omp taskwait
    double start = omp_get_wtime(), before = (double)heap();
    for (long i = 0; i < updates; i++) {
        int *cell = all + i * 7919 % updates * SMALLEST_KEPT + 1;
        *cell = 5;
#pragma omp target update device(TARGETDART_ANY) to(cell[0 : 1])
    }
    double bytes = (double)heap() - before;
    for (int *cells = all; cells < all + ranges * length; cells += length) {
        increment(cells, length);
    }
#pragma omp taskwait
    printf("%s %g\n%s_bytes %g\n", name, (omp_get_wtime() - start) / (double)updates, name,
           bytes / (double)updates);
    for (int *cells = all; cells < all + ranges * length; cells += length) {
#pragma omp target exit data device(TARGETDART_ANY) map(from : cells[0 : length])
        require(cells[0] == 2 && cells[1] == 6, "wrong result");
    }
    free(all);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (own_rank() == 0) {
        measure("warm_up", FEW, FEW);
        measure("ranges", FEW, FEW);
        measure("more_ranges", 10L * FEW, 10L * FEW);
        measure("updates", 1, FEW);
        measure("more_updates", 1, 10L * FEW);
    }
    return MPI_Finalize();
}
