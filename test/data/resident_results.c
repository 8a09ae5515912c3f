// A resident result remains on the rank where its task ran, until it is needed or in the way.
// RUN: %td-cc %s -o %t
// DEFINE: %{run} = env TD_SUMMARY=1 TD_POLICY=scatter

// Twenty steps on four patches of 1 MiB: each goes out once and comes back once.
// RUN: %{run} %mpirun -n 2 %t exit 2>&1 | FileCheck %s --check-prefix=ONCE
// RUN: %{run} %mpirun -n 2 %t finalize 2>&1 | FileCheck %s --check-prefix=ONCE
// ONCE: rank 0: created=80 run=0 sent=80 received=0 bytes_sent=4194304 bytes_received=4194304

// RUN: %{run} %mpirun -n 2 %t overwrite 2>&1 | FileCheck %s --check-prefix=NEVER
// NEVER: rank 0: created=80 run=0 sent=80 received=0 bytes_sent=4194304 bytes_received=0

// RUN: %{run} TD_REMOTE_MEMORY=2M %mpirun -n 2 %t exit 2>&1 | FileCheck %s --check-prefix=TIGHT
// TIGHT: rank 0: {{[0-9]+}} offers were refused: the other rank lacked memory
// RUN: %{run} TD_EMULATE_ACCELERATORS=2 TD_EMULATE_MEMORY=3M %mpirun -n 3 %t exit

// One accelerator has room for two patches, and evicts them in turn.
// RUN: %{run} TD_EMULATE_ACCELERATORS=1 TD_EMULATE_MEMORY=3M %alone %t exit
#include "check.h"

#include <mpi.h>
#include <string.h>

enum { PATCHES = 4, STEPS = 20, LENGTH = (1 << 20) / sizeof(int) };

static int patches[PATCHES][LENGTH];

static void advance(void)
{
    for (int p = 0; p < PATCHES; p++) {
#pragma omp target enter data device(TARGETDART_ANY) map(to : patches[p : 1])
    }
    for (int step = 0; step < STEPS; step++) {
        for (int p = 0; p < PATCHES; p++) {
            int *cells = patches[p];
#pragma omp target device(TARGETDART_ANY) nowait
            for (int i = 0; i < LENGTH; i++) {
                cells[i] += i % 7 + p;
            }
        }
#pragma omp taskwait
    }
}

static void collect(int steps)
{
    for (int p = 0; p < PATCHES; p++) {
#pragma omp target exit data device(TARGETDART_ANY) map(from : patches[p : 1])
        for (int i = 0; i < LENGTH; i++) {
            EXPECT(patches[p][i] == steps * (i % 7 + p));
        }
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const char *ending = launcher_rank() == 0 ? argv[argc - 1] : "";
    if (launcher_rank() == 0) {
        advance();
    }
    if (strcmp(ending, "overwrite") == 0) {
        for (int p = 0; p < PATCHES; p++) {
#pragma omp target update device(TARGETDART_ANY) to(patches[p : 1])
        }
        collect(0);
    } else if (strcmp(ending, "exit") == 0) {
        collect(STEPS);
    }
    MPI_Finalize();
    if (strcmp(ending, "finalize") == 0) {
        collect(STEPS);
    }
}
