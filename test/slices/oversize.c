// A blocking region whose data fits no accelerator runs in shards that do, to the same last bit.
// RUN: %td-cc %s -lm -o %t
// RUN: env TD_POLICY=off TD_DEFAULT_DEVICE=any %alone %t >%t.whole
// DEFINE: %{small} = env TD_SUMMARY=1 TD_EMULATE_ACCELERATORS=1 TD_EMULATE_MEMORY=1M
// DEFINE: %{offload} = %{small} TD_DEFAULT_DEVICE=offload
// DEFINE: %{same} = 2>%t.err | diff %t.whole - && FileCheck %s --implicit-check-not="not split" <%t.err
// DEFINE: %{there} = %{same} --check-prefixes=CHECK,THERE
// RUN: %{offload} %alone %t %{there}
// RUN: %{offload} TD_POLICY=off %alone %t %{there}
// RUN: %{offload} TD_POLICY=scatter TD_EMULATE_ACCELERATORS=2 %alone %t %{there}
// RUN: %{offload} TD_EMULATE_ACCELERATORS=2 TD_EXECUTORS_PER_DEVICE=8 %alone %t %{there}
// RUN: %{offload} TD_POLICY=off %mpirun -n 2 %t %{there}
// RUN: %{offload} TD_POLICY=demand %mpirun -n 2 %t %{there}
// RUN: %{offload} MPIR_CVAR_NOLOCAL=1 %mpirun -n 2 %t %{there}
// RUN: %{offload} TD_POLICY=scatter %mpirun -n 2 %t %{there}
// RUN: FileCheck %s --check-prefix=PEER <%t.err
// RUN: %{small} TD_DEFAULT_DEVICE=any TD_POLICY=off %alone %t %{same}
// RUN: %{small} TD_DEFAULT_DEVICE=any TD_POLICY=scatter %mpirun -n 2 %t %{same}
// THERE-DAG: created={{[1-9].*}} run_on_cpu=0
// CHECK-DAG: split=13
// THERE-DAG: run_in_windows={{[0-9]+}} peak_accelerator_bytes={{([0-9]{1,6}|10[0-3][0-9]{4}|104[0-8][0-9]{3})$}}
// PEER: rank 1: run_in_windows=

// Data that fits is not split for that.
// RUN: %{offload} TD_EMULATE_MEMORY=64M %alone %t 2>%t.err | diff %t.whole -
// RUN: not grep -E "split=|run_in_windows=" %t.err
#include "check.h"

#include <math.h>

enum { ROWS = 701, WIDTH = 513, CELLS = ROWS * WIDTH, STEPS = 6, BINS = 100, BAND = 3 };

typedef struct {
    int *starts, *columns;
    double *in, *out;
    int rows;
} matrix_t;

static double first[CELLS], second[CELLS];

static double relax(const double *in, double *out)
{
    double sum = 0, peak = 0;
#pragma omp target teams distribute parallel for collapse(2) reduction(+ : sum)                    \
    reduction(max : peak)
    for (int row = 1; row < ROWS - 1; row++) {
        for (int column = 1; column < WIDTH - 1; column++) {
            int i = row * WIDTH + column;
            out[i] = 0.25 * (in[i - 1] + in[i + 1] + in[i - WIDTH] + in[i + WIDTH]);
            sum += out[i];
            peak = fmax(peak, out[i] - in[i]);
        }
    }
    return sum + peak;
}

static void solve(void)
{
#pragma omp target data map(first, second)
    for (int step = 0; step < STEPS; step++) {
        double *in = step % 2 ? second : first, *out = step % 2 ? first : second;
        printf("%a\n", relax(in, out));
        double *row = out + (ROWS - 2 - 100 * step) * WIDTH;
#pragma omp target update from(row[0 : WIDTH])
        row[3] += 1;
#pragma omp target update to(row[0 : WIDTH])
        /* This cannot be split, and need not be. */
#pragma omp target
        row[5] += row[3];
    }
}

/* The struct and `starts` fit, and so begin on the accelerator. */
static void multiply(int is_resident)
{
    enum { LINES = CELLS / 4 };
    static int starts[LINES + 1], columns[BAND * LINES];
    for (int row = 0; row < LINES; row++) {
        starts[row + 1] = starts[row] + 1 + row % BAND;
        for (int k = starts[row]; k < starts[row + 1]; k++) {
            columns[k] = 4 * row + k % 4;
        }
    }
    matrix_t m = {starts, columns, first, second, LINES};
#pragma omp target data map(to : m, m.columns[0 : BAND * LINES], m.starts[0 : LINES + 1])          \
    map(m.in[0 : CELLS], m.out[0 : CELLS]) if (is_resident)
#pragma omp target teams distribute parallel for map(to : m, m.starts[0 : LINES + 1])              \
    map(to : m.columns[0 : BAND * LINES], m.in[0 : CELLS]) map(m.out[0 : CELLS])
    for (int row = 0; row < m.rows; row++) {
        for (int k = m.starts[row]; k < m.starts[row + 1]; k++) {
            m.out[row] += m.in[m.columns[k]];
        }
    }
}

static void count(int is_resident)
{
    int bins[BINS] = {5};
#pragma omp target data map(bins) if (is_resident)
#pragma omp target teams distribute parallel for map(to : second) map(bins)
    for (int i = 0; i < CELLS; i++) {
#pragma omp atomic
        bins[(long)(1000 * second[i]) % BINS] += 2;
    }
    for (int bin = 0; bin < BINS; bin++) {
        printf("%d\n", bins[bin]);
    }
}

/* Each shard needs all of the table, which takes most of the accelerator. */
static void look_up(void)
{
    enum { ENTRIES = 100000 };
    static double table[ENTRIES];
    for (int i = 0; i < ENTRIES; i++) {
        table[i] = sqrt(i);
    }
#pragma omp target teams distribute parallel for map(to : table, second) map(from : first)
    for (int i = 0; i < CELLS; i++) {
        first[i] = second[i] + table[opaque(i) * 7919 % ENTRIES];
    }
}

static void touch_column(void)
{
#pragma omp target teams distribute parallel for
    for (int row = 0; row < ROWS; row++) {
        first[row * WIDTH] += row;
    }
}

/* Only the first shard has second[1]. */
static void wrap_around(int origin)
{
#pragma omp target teams distribute parallel for map(to : second)
    for (int i = 0; i < CELLS; i++) {
        first[i] += i < origin ? second[1] : 1;
    }
}

int main(int argc, char **argv)
{
    (void)argv;
    if (launcher_rank() != 0) {
        return 0;
    }
    for (int i = 0; i < CELLS; i++) {
        first[i] = second[i] = 1.0 / (1 + i % 97);
    }
    solve();
    for (int is_resident = 0; is_resident < 2; is_resident++) {
        multiply(is_resident);
        count(is_resident);
    }
    double sum = 0;
    for (int i = 0; i < CELLS; i++) {
        sum += first[i] * (i % 13);
    }
    look_up();
    touch_column();
    wrap_around(argc);
    for (int i = 0; i < CELLS; i++) {
        sum += first[i] * (i % 7) + second[i] * (i % 11);
    }
    printf("%a\n", sum);
}
