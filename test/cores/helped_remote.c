// A task that has moved, and borrows its origin's core there, still counts as its origin's load.
// RUN: %td-cc %s -o %t
// RUN: env TD_POLICY=scatter TD_SUMMARY=1 TD_TRACE=%t.paje %two-ranks %t 2>&1 | FileCheck %s
// CHECK-DAG: rank 0: created={{.*}} sent={{[1-9]}}
// CHECK-DAG: rank 1: sliced={{[1-9]}}
// CHECK-DAG: imbalance_before=100.0%
#include "Inputs/pair.h"

int main(void)
{
    pair_t pair = meet();
    for (int step = 0; step < 3 && pair.rank == 0; step++) {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < 200; i++) {
            usleep(1000);
        }
    }
    return MPI_Finalize();
}
