// A blocking region is split among ranks and accelerators, and keeps its results to the last bit.
// RUN: %td-cc %s -lm -o %t
// RUN: env TD_POLICY=off %alone %t >%t.whole
// DEFINE: %{scatter} = env TD_SUMMARY=1 TD_POLICY=scatter
// DEFINE: %{same} = 2>%t.err | diff %t.whole - && FileCheck %s --implicit-check-not="not split" <%t.err
// RUN: %{scatter} %mpirun -n 2 %t %{same}
// RUN: %{scatter} TD_SCATTER_SEED=5 MPIR_CVAR_NOLOCAL=1 %mpirun -n 3 %t %{same}
// RUN: %{scatter} TD_SCATTER_SEED=6 TD_EMULATE_ACCELERATORS=1 %mpirun -n 3 %t %{same}
// RUN: %{scatter} TD_SCATTER_SEED=7 TD_EMULATE_ACCELERATORS=2 %alone %t %{same}
// RUN: %{scatter} TD_SPECULATE=1 %mpirun -n 2 %t %{same}
// CHECK: split=23 shards={{[0-9]+}}
#include "check.h"

#include <math.h>

enum { ROWS = 301, WIDTH = 257, CELLS = ROWS * WIDTH, STEPS = 10, BINS = 100, BAND = 5 };

typedef struct {
    int *starts, *columns;
    int rows;
} matrix_t;

static double first[CELLS], second[CELLS];

static double relax(const double *in, double *out)
{
    double sum = 0, peak = 0;
#pragma omp target teams distribute parallel for collapse(2) device(TARGETDART_ANY)                \
    reduction(+ : sum) reduction(max : peak)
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

static void scale(double *cells)
{
    int last = -1;
#pragma omp target teams distribute parallel for device(TARGETDART_ANY) lastprivate(last) map(last)
    for (int i = CELLS - 1; i >= 0; i--) {
        cells[i] *= 1.01;
        last = i + 7;
    }
    EXPECT(last == 7);
}

static void solve(void)
{
#pragma omp target data device(TARGETDART_ANY) map(first, second)
    for (int step = 0; step < STEPS; step++) {
        double *in = step % 2 ? second : first, *out = step % 2 ? first : second;
        printf("%a\n", relax(in, out));
        scale(out);
        double *row = out + (ROWS - 2 - 20 * step) * WIDTH;
#pragma omp target update device(TARGETDART_ANY) from(row[0 : WIDTH])
        row[3] += 1;
#pragma omp target update device(TARGETDART_ANY) to(row[0 : WIDTH])
    }
}

static void multiply(void)
{
    static int starts[CELLS + 1], columns[BAND * CELLS];
    for (int row = 0; row < CELLS; row++) {
        starts[row + 1] = starts[row] + 1 + row % BAND;
        for (int k = starts[row]; k < starts[row + 1]; k++) {
            columns[k] = (row + k % 7) % CELLS;
        }
    }
    matrix_t m = {starts, columns, CELLS};
#pragma omp target teams distribute parallel for device(TARGETDART_ANY)                            \
    map(to : m, m.starts[0 : CELLS + 1], m.columns[0 : BAND * CELLS], first) map(from : second)
    for (int row = 0; row < m.rows; row++) {
        double sum = 0;
        for (int k = m.starts[row]; k < m.starts[row + 1]; k++) {
            sum += first[m.columns[k]];
        }
        second[row] = sum;
    }
}

static void count(int is_resident)
{
    int bins[BINS] = {5};
#pragma omp target data device(TARGETDART_ANY) map(bins) if (is_resident)
#pragma omp target teams distribute parallel for device(TARGETDART_ANY) map(to : second) map(bins)
    for (int i = 0; i < CELLS; i++) {
#pragma omp atomic
        bins[(long)(1000 * second[i]) % BINS] += 2;
    }
    for (int bin = 0; bin < BINS; bin++) {
        printf("%d\n", bins[bin]);
    }
}

int main(void)
{
    if (launcher_rank() != 0) {
        return 0;
    }
    for (int i = 0; i < CELLS; i++) {
        first[i] = second[i] = 1.0 / (1 + i % 97);
    }
    solve();
    multiply();
    count(0);
    count(1);
    for (int i = 0; i < CELLS; i += 89) {
        printf("%a %a\n", first[i], second[i]);
    }
}
