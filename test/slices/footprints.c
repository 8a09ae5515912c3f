// Pending tasks that write different parts of one array move, and take only their parts along.
// RUN: %td-cc %s -o %t
// DEFINE: %{occupied} = env TD_SUMMARY=1 %mpirun -n 2 %t
// RUN: %{occupied} resident 2>&1 | FileCheck %s --check-prefixes=CHECK,RESIDENT
// RUN: %{occupied} mapped 2>&1 | FileCheck %s --check-prefixes=CHECK,MAPPED
// RUN: env TD_POLICY=scatter %mpirun -n 3 %t resident
// RUN: env TD_POLICY=scatter TD_EMULATE_ACCELERATORS=1 %mpirun -n 3 %t resident
// RUN: env TD_POLICY=scatter TD_EMULATE_ACCELERATORS=2 %alone %t mapped
// CHECK: rank 0: created=17 run=1 sent=16 received=0
// Each task reads its 4 rows and 2 more of `in`, and writes 4 of `out`. A row has 4096 bytes.
// RESIDENT-SAME: bytes_sent={{[56][0-9]{5} }}bytes_received=262144
// MAPPED-SAME: bytes_sent={{[56][0-9]{5} }}bytes_received=262144

// Tasks whose columns interleave stay together.
// RUN: env TD_SUMMARY=1 %mpirun -n 2 %t columns 2>&1 | FileCheck %s --check-prefix=COLUMNS
// COLUMNS: tasks could not move: they share resident data that a pending task may write
#include "check.h"

#include <string.h>

enum { TASKS = 16, SLAB = 4, ROWS = 1000, WIDTH = 1024, USED_ROWS = TASKS * SLAB };

static int in[ROWS][WIDTH], out[ROWS][WIDTH];

static void relax_slabs(void)
{
    for (int first = 1; first <= USED_ROWS; first += SLAB) {
#pragma omp target teams distribute parallel for collapse(2) device(TARGETDART_ANY) nowait map(    \
        to : in) map(tofrom : out)
        for (int row = first; row < first + SLAB; row++) {
            for (int column = 0; column < WIDTH; column++) {
                out[row][column] += in[row - 1][column] + in[row + 1][column];
            }
        }
    }
}

static void relax_columns(void)
{
    for (int first = 0; first < WIDTH; first += WIDTH / TASKS) {
#pragma omp target device(TARGETDART_ANY) nowait
        for (int row = 1; row <= USED_ROWS; row++) {
            for (int column = first; column < first + WIDTH / TASKS; column++) {
                out[row][column] += in[row - 1][column] + in[row + 1][column];
            }
        }
    }
}

int main(int argc, char **argv)
{
    if (launcher_rank() != 0) {
        return 0;
    }
    const char *way = argv[argc - 1];
    for (int i = 0; i < ROWS * WIDTH; i++) {
        in[i / WIDTH][i % WIDTH] = i;
        out[i / WIDTH][i % WIDTH] = 7;
    }
#pragma omp target data device(TARGETDART_ANY) map(to : in) map(out) if (strcmp(way, "mapped") != 0)
    if (strcmp(way, "columns") == 0) {
        run_tempted(relax_columns);
    } else if (getenv("TD_POLICY") == NULL) {
        run_elsewhere(relax_slabs);
    } else {
        relax_slabs();
#pragma omp taskwait
    }
    for (int i = 0; i < ROWS * WIDTH; i++) {
        int row = i / WIDTH;
        EXPECT(out[row][i % WIDTH] == 7 + (row >= 1 && row <= USED_ROWS ? 2 * i : 0));
    }
}
