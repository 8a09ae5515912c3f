/* Seconds for each empty deferred region, on a targetDART device and on one of stock LLVM's. */
#include "bench.h"

enum { TASKS = 100000 };

static void measure(const char *name, int device)
{
    double start = omp_get_wtime();
    for (int task = 0; task < TASKS; task++) {
#pragma omp target device(device) nowait
        {
        }
    }
#pragma omp taskwait
    report(name, (omp_get_wtime() - start) / TASKS);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (own_rank() == 0) {
        measure("targetdart", TARGETDART_ANY);
        measure("stock", 0);
    }
    return MPI_Finalize();
}
