// All OFFLOAD tasks of a rank without an accelerator run on that of another rank.
// JOB: none all
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 %mpirun -n 1 env TD_EMULATE_ACCELERATORS=0 %t \
// RUN:     : -n 1 env TD_EMULATE_ACCELERATORS=1 %t 2>&1 | FileCheck %s --check-prefix=PRINTS
// PRINTS-DAG: rank 0: created=20 run=0 sent=20 received=0
// PRINTS-DAG: rank 1: created=0 run=20 {{.*}} run_on_cpu=0 run_on_accelerators=20
#include "one_creator.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (own_rank() == 0) {
        create_offload_tasks(20, 0);
    }
    return MPI_Finalize();
}
