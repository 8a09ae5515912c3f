// Tasks on resident data and variables move to another rank's accelerator, and find their own
// rank's values there. That rank keeps its own.
// JOB: one one
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 TD_EMULATE_ACCELERATORS=1 %mpirun -n 2 %t 2>&1 \
// RUN:     | FileCheck %s --check-prefix=PRINTS
// PRINTS-DAG: rank 0: created=122 {{.*}} sent={{[1-9].*}} run_on_cpu=0
// PRINTS-DAG: rank 1: created=2 {{.*}} received={{[1-9].*}} run_on_cpu=0
#include "one_creator.h"

enum { PATCHES = 40, STEPS = 3, N = 20000 };

int increment;
#pragma omp declare target(increment)

static int table[N], patches[PATCHES][N];

static void advance(void)
{
    const int *shared = table;
    int where[PATCHES];
    for (int p = 0; p < PATCHES; p++) {
        int *cells = patches[p];
#pragma omp target teams distribute parallel for device(TARGETDART_OFFLOAD) nowait map(            \
        from : where[p : 1])
        for (int i = 0; i < N; i++) {
            cells[i] += increment * shared[i];
            if (i == 0) {
                spin(0.01);
                where[p] = place();
            }
        }
    }
#pragma omp taskwait
    for (int p = 0; p < PATCHES; p++) {
        EXPECT(where[p] == accelerator());
    }
}

static void solve(void)
{
    for (int i = 0; i < N; i++) {
        table[i] = i;
    }
#pragma omp target enter data device(TARGETDART_OFFLOAD) map(to : table)
    for (int p = 0; p < PATCHES; p++) {
#pragma omp target enter data device(TARGETDART_OFFLOAD) map(to : patches[p : 1])
    }
    for (int step = 0; step < STEPS; step++) {
        advance();
    }
    for (int p = 0; p < PATCHES; p++) {
#pragma omp target exit data device(TARGETDART_OFFLOAD) map(from : patches[p : 1])
        for (int i = 0; i < N; i++) {
            EXPECT(patches[p][i] == STEPS * increment * i);
        }
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    increment = 2 + own_rank();
#pragma omp target update device(TARGETDART_OFFLOAD) to(increment)
    EXPECT(place_of(TARGETDART_OFFLOAD_LOCAL) == accelerator());
    MPI_Barrier(MPI_COMM_WORLD);
    if (own_rank() == 0) {
        solve();
    }
    MPI_Barrier(MPI_COMM_WORLD);
    int seen = 0;
#pragma omp target device(TARGETDART_OFFLOAD_LOCAL) map(from : seen)
    seen = increment;
    EXPECT(seen == 2 + own_rank());
    return MPI_Finalize();
}
