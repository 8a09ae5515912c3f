// Tasks that reduce into one variable move and run side by side. The result has the same bits
// wherever they ran.
// RUN: %td-cc %s -o %t
// DEFINE: %{run} = env TD_SUMMARY=1 TD_POLICY=scatter
// DEFINE: %{same} = 2>%t.err | diff %t.alone - && FileCheck %s <%t.err
// RUN: %alone %t mapped >%t.alone
// RUN: %{run} %mpirun -n 3 %t mapped %{same}
// RUN: %{run} %mpirun -n 3 %t resident %{same}
// RUN: env TD_SUMMARY=1 %mpirun -n 3 %t occupied %{same}
// RUN: %alone %t resident | diff %t.alone -
// RUN: env TD_POLICY=off %mpirun -n 2 %t resident | diff %t.alone -
// RUN: %{run} TD_EMULATE_ACCELERATORS=1 %mpirun -n 2 %t resident
// CHECK: rank 0: created={{[0-9]+}} run={{[0-9]}} sent=40
#include "check.h"

#include <math.h>
#include <mpi.h>

enum { TASKS = 40, LENGTH = 1000, BINS = 7 };

static double sum = 0.1, peak = -1;
static long bins[BINS] = {5};

static void create_tasks(void)
{
    for (int task = 0; task < TASKS; task++) {
#pragma omp target teams distribute parallel for device(TARGETDART_ANY)                            \
    nowait reduction(+ : sum, bins) reduction(max : peak)
        for (int i = task * LENGTH; i < (task + 1) * LENGTH; i++) {
            sum += 1.0 / (1 + i);
            peak = i % 1237 > peak ? i % 1237 : peak;
            bins[i % BINS]++;
        }
    }
}

static void solve(const char *way)
{
#pragma omp target data device(TARGETDART_ANY) map(sum, peak, bins) if (way[0] == 'r')
    {
        way[0] == 'o' ? run_elsewhere(create_tasks) : create_tasks();
#pragma omp taskwait
    }
    double expected = 0.1;
    long total = 0;
    for (int i = 0; i < TASKS * LENGTH; i++) {
        expected += 1.0 / (1 + i);
        total += i < BINS ? bins[i] : 0;
    }
    EXPECT(fabs(sum - expected) < 1e-10 && peak == 1236 && total == 5 + TASKS * LENGTH);
    printf("%a %ld\n", sum, bins[3]);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (launcher_rank() == 0) {
        solve(argv[1]);
    }
    return MPI_Finalize();
}
