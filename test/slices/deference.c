// The CPU and an accelerator take shards from opposite ends, and meet at two that each has found
// slow. One of them must take its own, although the other seems faster for it.
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 TD_EMULATE_ACCELERATORS=1 TD_EXECUTORS_PER_DEVICE=1 OMP_NUM_THREADS=1 \
// RUN:     %alone %t 2>&1 | FileCheck %s
// CHECK: run_on_cpu={{[1-9][0-9]*}} run_on_accelerators={{[1-9]}}
// CHECK: split={{[1-9]}}
#include "check.h"

enum { PARTS = 32, PART = 1024, LENGTH = PARTS * PART, STEPS = 40 };

int main(void)
{
    static int cells[LENGTH];
#pragma omp target data device(TARGETDART_ANY) map(cells)
    for (int step = 0; step < STEPS; step++) {
#pragma omp target teams distribute parallel for device(TARGETDART_ANY)
        for (int i = 0; i < LENGTH; i++) {
            cells[i]++;
            if (i % PART == 0) {
                usleep(i == LENGTH / 2 || i == LENGTH / 2 - PART ? 8000 : 700);
            }
        }
    }
    for (int i = 0; i < LENGTH; i++) {
        EXPECT(cells[i] == STEPS);
    }
}
