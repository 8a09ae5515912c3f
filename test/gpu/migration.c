// A rank whose accelerator is busy gives OFFLOAD tasks to that of another rank.
// JOB: one one
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 TD_EMULATE_ACCELERATORS=1 %mpirun -n 2 %t 2>&1 \
// RUN:     | FileCheck %s --check-prefix=PRINTS
// PRINTS-DAG: rank 0: created=101 {{.*}} sent={{[1-9].*}} run_on_cpu=0
// PRINTS-DAG: rank 1: created=1 {{.*}} received={{[1-9].*}} run_on_cpu=0
#include "one_creator.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    /* A GPU takes longer to start than all the tasks take to run. */
    EXPECT(place_of(TARGETDART_OFFLOAD_LOCAL) == accelerator());
    MPI_Barrier(MPI_COMM_WORLD);
    if (own_rank() == 0) {
        create_offload_tasks(100, 0.01);
    }
    return MPI_Finalize();
}
