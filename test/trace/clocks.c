// Ranks whose clocks differ by an hour appear on one time axis.
// RUN: %td-cc %s -o %t && clang -shared -fPIC -O1 %S/Inputs/skew.c -o %t.so
// DEFINE: %{skewed} = env LD_PRELOAD=%t.so %t
// DEFINE: %{check} = python3 -B %S/Inputs/alignment.py %t.paje
// RUN: env TD_TRACE=%t.paje TD_POLICY=off %mpirun -n 1 %t : -n 1 %{skewed}
// RUN: %{check} | FileCheck %s --check-prefix=AHEAD
// RUN: env TD_TRACE=%t.paje TD_POLICY=off %mpirun -n 1 %{skewed} : -n 1 %t
// RUN: %{check} | FileCheck %s --check-prefix=BEHIND
// AHEAD: phases=20 offsets=[-3600]
// BEHIND: phases=20 offsets=[3600]
#include "check.h"

#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int turn = 0; turn < 20; turn++) {
        if (turn % 2 == launcher_rank()) {
            td_phase_progress(turn);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
