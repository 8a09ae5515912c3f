// A rank's idle OpenMP threads would spin, and pass for work. They are sent to sleep. Ranks that
// are not bound lend too.
// RUN: %td-cc %s -o %t
// RUN: env OMP_NUM_THREADS=2 %two-ranks %t
// RUN: %on-two-cpus %mpirun -n 2 %t
#include "Inputs/pair.h"

/* No thread of the rank's own can run the first and the last iteration of its part at once. */
static void meet_helper(void)
{
    int arrivals = 0, threads = getenv("OMP_NUM_THREADS") != NULL ? 2 : 1;
#pragma omp target teams distribute map(arrivals)
    for (int i = 0; i <= threads; i++) {
        __atomic_add_fetch(&arrivals, 1, __ATOMIC_RELEASE);
        while (read_flag(&arrivals) <= threads) {
            usleep(100);
        }
    }
}

int main(void)
{
    pair_t pair = meet();
    if (pair.rank == 1) {
        kmp_set_blocktime(1000000);
        try_to_borrow(-1);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (pair.rank == 0) {
        meet_helper();
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
