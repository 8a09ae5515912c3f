// Threads share accelerators that are too small, with tasks that fit whole in between.
// RUN: %td-cc %s -o %t
// DEFINE: %{run} = env TD_SUMMARY=1 TD_EMULATE_ACCELERATORS=2 TD_EMULATE_MEMORY=4M
// RUN: %{run} %alone %t 2>&1 | FileCheck %s
// RUN: %{run} TD_EMULATE_ACCELERATORS=1 TD_POLICY=off %alone %t 2>&1 | FileCheck %s
// RUN: %{run} TD_POLICY=scatter %mpirun -n 2 %t 2>&1 | FileCheck %s
// CHECK: split=13
#include "check.h"

enum { THREADS = 3, PART = 1200000, SMALL = 700000, ROUNDS = 4 };

static int large[THREADS * PART], small[SMALL];

/* Of a task that fits whole, and of shards, which point the same struct at other places. */
static struct {
    int *large, *small;
} both = {large, small};

static void work(int thread, int round)
{
    long sum = 0;
#pragma omp target teams distribute parallel for device(TARGETDART_OFFLOAD) reduction(+ : sum)
    for (int i = 0; i < PART; i++) {
        sum += both.large[thread * PART + i] += both.small[i / 2];
    }
    EXPECT(sum == 2L * PART * round);
#pragma omp target teams distribute parallel for device(TARGETDART_OFFLOAD) reduction(+ : sum)
    for (int i = 0; i < SMALL; i++) {
        sum += both.small[i];
    }
    EXPECT(sum == 2L * PART * round + 2 * SMALL);
}

/* Each row has more indices than are scanned for a task that could do without. */
static void gather(void)
{
    enum { ROWS = 8, WIDTH = 300000 };
    static int places[ROWS * WIDTH];
    long sums[ROWS];
    for (int i = 0; i < ROWS * WIDTH; i++) {
        places[i] = i;
    }
#pragma omp target teams distribute device(TARGETDART_OFFLOAD) map(to : places) map(from : sums)
    for (int row = 0; row < ROWS; row++) {
        sums[row] = 0;
        for (int i = 0; i < WIDTH; i++) {
            sums[row] += both.large[places[row * WIDTH + i]];
        }
    }
    EXPECT(sums[0] == 2L * WIDTH * ROUNDS && sums[ROWS - 1] == sums[0]);
}

int main(void)
{
    if (launcher_rank() != 0) {
        return 0;
    }
    for (int i = 0; i < SMALL; i++) {
        small[i] = 2;
    }
#pragma omp target enter data device(TARGETDART_OFFLOAD)                                           \
    map(to : both, both.large[0 : THREADS * PART], both.small[0 : SMALL])
#pragma omp parallel for num_threads(THREADS)
    for (int thread = 0; thread < THREADS; thread++) {
        for (int round = 1; round <= ROUNDS; round++) {
            work(thread, round);
        }
    }
    gather();
}
