// A thread that unmaps data waits for all of a split region, also for the sum of its parts.
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 TD_POLICY=scatter OMP_NUM_THREADS=2 %mpirun -n 2 %t 2>&1 | FileCheck %s
// CHECK: rank 0: split=4 shards=
#include "check.h"

#include <omp.h>
#include <string.h>
#include <unistd.h>

enum { CELLS = 4096, ROUNDS = 4 };

static unsigned cells[CELLS];

static void race(void)
{
    long sum = 0, filled = 0;
    memset(cells, 0, sizeof cells);
#pragma omp target enter data device(TARGETDART_ANY) map(to : cells, sum)
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) {
        usleep(20000);
#pragma omp target exit data device(TARGETDART_ANY) map(release : cells, sum)
    } else {
#pragma omp target teams distribute parallel for device(TARGETDART_ANY) map(cells, sum)            \
    reduction(+ : sum)
        for (int i = 0; i < CELLS; i++) {
            unsigned value = i;
            for (int k = 0; k < 20000; k++) {
                value = value * value + 7;
            }
            cells[i] = value | 1;
            sum++;
        }
    }
    for (int i = 0; i < CELLS; i++) {
        filled += cells[i] != 0;
    }
    EXPECT(filled == sum); /* whichever thread came first */
}

int main(void)
{
    for (int round = 0; round < ROUNDS && launcher_rank() == 0; round++) {
        race();
    }
}
