// A `nowait` region that comes alone is split too, and what follows it waits for all of its shards.
// RUN: %td-cc %s -o %t
// DEFINE: %{scatter} = env TD_SUMMARY=1 TD_DEFAULT_DEVICE=any TD_POLICY=scatter
// RUN: %{scatter} %mpirun -n 3 %t 2>&1 | FileCheck %s --check-prefixes=CHECK,RANKS
// RUN: %{scatter} TD_SCATTER_SEED=3 MPIR_CVAR_NOLOCAL=1 TD_EMULATE_ACCELERATORS=1 \
// RUN:     %mpirun -n 2 %t 2>&1 | FileCheck %s --check-prefixes=CHECK,RANKS
// RUN: %{scatter} TD_EMULATE_ACCELERATORS=2 %alone %t 2>&1 | FileCheck %s
// Eleven are split in any case, and others if a wait has shown that they come alone.
// CHECK-DAG: split={{1[1-9]|2[01]}} shards=
// CHECK-DAG: 1 tasks were not split: they have both `nowait` and a reduction
// RANKS-DAG: rank 1: created=0 run={{[1-9]}}
#include "check.h"

#include <string.h>

enum { CELLS = 100000, STEPS = 10, BINS = 50000 };

static unsigned cells[2][CELLS], serial[2][CELLS];

static unsigned blend(const unsigned *in, int i)
{
    return in[i - 1] * 3 + in[i] + in[i + 1] * 5;
}

static void solve_in_chain(void)
{
    int order = 0;
    for (int step = 0; step < STEPS; step++) {
        unsigned *in = cells[step % 2], *out = cells[1 - step % 2];
#pragma omp target teams distribute parallel for nowait depend(inout : order)
        for (int i = 1; i < CELLS - 1; i++) {
            out[i] = blend(in, i);
        }
#pragma omp target update nowait depend(inout : order) from(out[CELLS / 2 : 1])
#pragma omp task depend(inout : order)
        out[CELLS / 2]++;
#pragma omp target update nowait depend(inout : order) to(out[CELLS / 2 : 1])
    }
#pragma omp taskwait
    (void)order;
}

static void solve_with_waits(void)
{
    for (int step = 0; step < STEPS; step++) {
        unsigned *in = cells[step % 2], *out = cells[1 - step % 2];
#pragma omp target teams distribute parallel for nowait
        for (int i = 1; i < CELLS - 1; i++) {
            out[i] = blend(in, i);
        }
#pragma omp taskwait
    }
}

static void solve_serially(unsigned bump)
{
    for (int step = 0; step < STEPS; step++) {
        for (int i = 1; i < CELLS - 1; i++) {
            serial[1 - step % 2][i] = blend(serial[step % 2], i);
        }
        serial[1 - step % 2][CELLS / 2] += bump;
    }
}

static void use_own_maps(void)
{
    static unsigned doubled[CELLS], tally[BINS];
    unsigned sum = 0, *in = serial[0];
#pragma omp target teams distribute parallel for nowait depend(out : doubled)                      \
    map(to : in[0 : CELLS]) map(from : doubled)
    for (int i = 0; i < CELLS; i++) {
        doubled[i] = 2 * in[i];
    }
#pragma omp taskwait
#pragma omp target teams distribute parallel for nowait depend(out : tally)                        \
    map(to : in[0 : CELLS]) map(tally)
    for (int i = 0; i < CELLS; i++) {
#pragma omp atomic
        tally[in[i] % BINS] += 1;
    }
#pragma omp target teams distribute parallel for nowait depend(out : sum) map(to : in[0 : CELLS])  \
    reduction(+ : sum)
    for (int i = 0; i < CELLS; i++) {
        sum += in[i];
    }
#pragma omp taskwait
    for (int i = 0; i < CELLS; i++) {
        EXPECT(doubled[i] == 2 * in[i]);
        tally[in[i] % BINS]--;
        sum -= in[i];
    }
    for (int bin = 0; bin < BINS; bin++) {
        EXPECT(tally[bin] == 0 && sum == 0);
    }
}

int main(void)
{
    if (launcher_rank() != 0) {
        return 0;
    }
    for (int i = 0; i < CELLS; i++) {
        cells[0][i] = serial[0][i] = i;
    }
#pragma omp target data map(cells)
    {
        solve_in_chain();
        solve_with_waits();
    }
    solve_serially(1);
    solve_serially(0);
    EXPECT(memcmp(cells, serial, sizeof cells) == 0);
    use_own_maps();
}
