// A rank that polls by itself lends nothing, so tasks are copied to it after all.
// RUN: %td-cc %s -o %t && env TD_MPI_WAIT=spin %two-ranks %t
#include "Inputs/pair.h"

static int ran_in;

static void create_task(void)
{
#pragma omp target map(from : ran_in) nowait
    ran_in = getpid();
}

int main(void)
{
    pair_t pair = meet();
    run_elsewhere(create_task);
    EXPECT(pair.rank == 1 || ran_in == pair.processes[1]);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
