// An update of data that lives on another rank moves only its own bytes.
// RUN: %td-cc %s -o %t
// DEFINE: %{run} = env TD_SUMMARY=1 TD_POLICY=scatter
// DEFINE: %{rows} = 2>&1 | FileCheck %s -D#PART=2048
// DEFINE: %{column} = 2>&1 | FileCheck %s -D#PART=1024

// RUN: %{run} %mpirun -n 2 %t update %{rows}
// RUN: %{run} %mpirun -n 2 %t always %{rows}
// RUN: %{run} %mpirun -n 2 %t column %{column}
// RUN: %{run} MPIR_CVAR_NOLOCAL=1 %mpirun -n 2 %t update %{rows}
// RUN: %{run} MPIR_CVAR_NOLOCAL=1 %mpirun -n 2 %t column %{column}
// RUN: %{run} TD_EMULATE_ACCELERATORS=1 %mpirun -n 2 %t update %{rows}
// RUN: %{run} TD_EMULATE_ACCELERATORS=1 %mpirun -n 2 %t column %{column}

// The grid goes out once and never returns. The first step's part goes with it.
// CHECK: rank 0: created=10 run=0 sent=10 received=0
// CHECK-SAME: bytes_sent=[[#524288 + mul(9, PART)]] bytes_received=[[#mul(10, PART)]]
#include "check.h"

#include <mpi.h>
#include <string.h>

enum { STEPS = 10, ROWS = 256, COLUMNS = 512, LAST_ROW = ROWS - 1, LAST_COLUMN = COLUMNS - 1 };

static int grid[ROWS][COLUMNS];

/* Each adds the first row or column to the last. */
static void step_with_updates(void)
{
#pragma omp target update device(TARGETDART_ANY) to(grid[0 : 1])
#pragma omp target device(TARGETDART_ANY) nowait
    for (int i = 0; i < COLUMNS; i++) {
        grid[LAST_ROW][opaque(i)] += grid[0][i];
    }
#pragma omp taskwait
#pragma omp target update device(TARGETDART_ANY) from(grid[LAST_ROW : 1])
}

static void step_with_always(void)
{
    int *first = grid[0], *last = grid[LAST_ROW];
#pragma omp target device(TARGETDART_ANY) map(always, to : first[0 : COLUMNS])                     \
    map(always, from : last[0 : COLUMNS]) nowait
    for (int i = 0; i < COLUMNS; i++) {
        last[i] += first[i];
    }
#pragma omp taskwait
}

static void step_with_columns(void)
{
#pragma omp target update device(TARGETDART_ANY) to(grid[0 : ROWS][0 : 1])
#pragma omp target device(TARGETDART_ANY) nowait
    for (int i = 0; i < ROWS; i++) {
        grid[opaque(i)][LAST_COLUMN] += grid[i][0];
    }
#pragma omp taskwait
#pragma omp target update device(TARGETDART_ANY) from(grid[0 : ROWS][LAST_COLUMN : 1])
}

static void solve(const char *way)
{
    int by_column = strcmp(way, "column") == 0, length = by_column ? ROWS : COLUMNS;
#pragma omp target enter data device(TARGETDART_ANY) map(to : grid)
    for (int step = 1; step <= STEPS; step++) {
        for (int i = 0; i < length; i++) {
            *(by_column ? &grid[i][0] : &grid[0][i]) = step * i;
        }
        (by_column                    ? step_with_columns
         : strcmp(way, "always") == 0 ? step_with_always
                                      : step_with_updates)();
        for (int i = 0; i < length; i++) {
            int sum = by_column ? grid[i][LAST_COLUMN] : grid[LAST_ROW][i];
            EXPECT(sum == step * (step + 1) / 2 * i);
        }
    }
#pragma omp target exit data device(TARGETDART_ANY) map(delete : grid)
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (launcher_rank() == 0) {
        solve(argv[1]);
    }
    return MPI_Finalize();
}
