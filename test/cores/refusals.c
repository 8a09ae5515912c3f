// No core is lent under TD_POLICY=off or TD_LEND_CORES=0, or while its owner has a thread that
// computes.
// RUN: %td-cc %s -o %t
// RUN: env TD_POLICY=off %two-ranks %t
// RUN: env TD_LEND_CORES=0 %two-ranks %t
// RUN: %two-ranks %t thread
#include "Inputs/pair.h"

#include <pthread.h>
#include <stdbool.h>

static int has_started, must_end;

static void *compute(void *unused)
{
    for (double start = omp_get_wtime(); !read_flag(&must_end);) {
        if (omp_get_wtime() - start > 0.01) {
            raise_flag(&has_started);
        }
    }
    return unused;
}

int main(int argc, char **argv)
{
    (void)argv;
    pair_t pair = meet();
    bool has_thread = argc > 1;
    pthread_t thread;
    if (pair.rank == 1 && has_thread) {
        pthread_create(&thread, NULL, compute, NULL);
        wait_for_flag(&has_started);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (pair.rank == 0) {
        EXPECT(try_to_borrow(pair.cpus[1]) == 0);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (pair.rank == 1 && has_thread) {
        raise_flag(&must_end);
        pthread_join(thread, NULL);
    } else if (has_thread) {
        borrow(pair.cpus[1]);
    }
    return MPI_Finalize();
}
