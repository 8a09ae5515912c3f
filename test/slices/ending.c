// The task that adds up a split reduction returns no other output, whatever has happened to the
// region's resident data since its shards were bound.
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 TD_POLICY=scatter TD_DEFAULT_DEVICE=offload TD_EMULATE_ACCELERATORS=2 \
// RUN:     %alone %t 2>&1 | FileCheck %s
// CHECK: split={{[4-8]}}
#include "check.h"

enum { LENGTH = 1 << 16, ROUNDS = 4 };

static void sum_up(const unsigned *table, unsigned round)
{
    static unsigned out[LENGTH];
    unsigned sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) map(from : out)
    for (int i = 0; i < LENGTH; i++) {
        out[i] = table[i] + i + round;
        sum += out[i];
        if (i % (LENGTH / 4) == 0) {
            usleep(20000);
        }
    }
    for (int i = 0; i < LENGTH; i++) {
        EXPECT(out[i] == i + round);
        sum -= out[i];
    }
    EXPECT(sum == 0);
}

static void write_beside(unsigned *table, unsigned round)
{
#pragma omp target nowait
    {
        usleep(150000);
        table[LENGTH] = 1;
    }
    sum_up(table, round);
#pragma omp taskwait
}

static void pin_beside(unsigned *table, unsigned round)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        sum_up(table, round);
    } else {
        usleep(10000);
#pragma omp target data use_device_ptr(table)
        EXPECT(table != NULL);
    }
}

int main(void)
{
    for (unsigned round = 0; round < 2 * ROUNDS; round++) {
        unsigned *table = calloc(2 * (size_t)LENGTH, sizeof *table);
#pragma omp target data map(to : table[0 : 2 * LENGTH])
        (round < ROUNDS ? write_beside : pin_beside)(table, round);
        free(table);
    }
}
