// A floating-point reduction has the same bits whatever the threads, the policy and the place.
// DEFINE: %{run} = env TD_DEFAULT_DEVICE=any KMP_TEAMS_THREAD_LIMIT=16
// RUN: %td-cc -Wno-pass-failed %s -o %t -lm
// RUN: %{run} OMP_NUM_THREADS=1 %alone %t > %t.one && FileCheck %s < %t.one
// RUN: %{run} OMP_NUM_THREADS=2 %alone %t | diff %t.one -
// RUN: %{run} OMP_NUM_THREADS=7 TD_POLICY=off %alone %t | diff %t.one -
// RUN: %{run} OMP_NUM_THREADS=16 TD_POLICY=scatter %alone %t | diff %t.one -
// RUN: %{run} TD_LEND_CORES=1 %mpirun -n 2 %t | diff %t.one -
// RUN: %{run} TD_POLICY=scatter TD_EMULATE_ACCELERATORS=1 %mpirun -n 3 %t | diff %t.one -
// RUN: %td-cc -Wno-pass-failed -O3 -ffast-math %s -o %t -lm && %{run} OMP_NUM_THREADS=1 %alone %t > %t.one
// RUN: %{run} OMP_NUM_THREADS=5 %alone %t | diff %t.one -
// CHECK: the order of the terms shows
#include "check.h"

#include <math.h>

enum { MOST = 300000 };

static double terms[MOST];

static double flat(int n)
{
    double sum = 0.1;
#pragma omp target teams distribute parallel for simd reduction(+ : sum)
    for (int i = 0; i < n; i++) {
        sum += terms[i];
    }
    return sum;
}

static void others(int n)
{
    float single = 0;
    double product = 1, bins[3] = {0}, rows = 0, scaled = 0;
#pragma omp target teams loop reduction(+ : single, bins) reduction(* : product) nowait
    for (int i = 0; i < n; i++) {
        single += (float)terms[i];
        bins[i % 3] += terms[i];
        product *= 1 + 1e-7 * sin(i);
    }
#pragma omp target teams distribute reduction(+ : rows) num_teams(1000)
    for (int row = 0; row < n / 100; row++) {
        double sum = 0;
#pragma omp parallel for reduction(+ : sum)
        for (int i = 100 * row; i < 100 * row + 100; i++) {
            sum += terms[i];
        }
        rows += sum;
    }
#pragma omp target teams reduction(+ : scaled)
    {
        double scale = 1.0 / n;
#pragma omp distribute parallel for reduction(+ : scaled)
        for (int i = 0; i < n; i++) {
            scaled += scale * terms[i];
        }
    }
#pragma omp taskwait
    printf("%a ", scaled);
    printf("%a %a %a %a %a\n", single, product, bins[0], bins[2], n / 100 >= 16 ? rows : 0);
}

int main(void)
{
    if (launcher_rank() > 0) {
        return 0;
    }
    double serial = 0.1;
    for (int i = 0; i < MOST; i++) {
        serial += terms[i] = sin(i) * exp(i % 23);
    }
    for (int n = 3; n <= MOST; n *= 10) {
        double first = flat(n);
        for (int repeat = 0; repeat < 8; repeat++) {
            EXPECT(flat(n) == first);
        }
        printf("%a\n", first);
        others(n);
    }
    EXPECT(fabs(flat(MOST) - serial) < 1);
    puts(flat(MOST) != serial ? "the order of the terms shows" : "");
}
