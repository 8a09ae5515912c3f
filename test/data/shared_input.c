// An input of 64 MiB that 200 pending tasks share crosses to a rank once.
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 %mpirun -n 2 %t 2>&1 | FileCheck %s
// CHECK: rank 0: created=202 run=2 sent=200 received=0 bytes_sent=67109664 bytes_received=800
#include "check.h"

enum { TASKS = 200, LENGTH = (64 << 20) / sizeof(long) };

static long table[LENGTH];

int main(void)
{
    if (launcher_rank() != 0) {
        return 0;
    }
    int results[TASKS], state = 0;
    for (int i = 0; i < LENGTH; i++) {
        table[i] = i;
    }
    occupy_cpu(&state);
    // This one stays pending, and so keeps the table mapped however quickly the others finish.
#pragma omp target device(TARGETDART_CPU_LOCAL) map(to : table) nowait
    EXPECT(table[1] == 1);
#pragma omp taskgroup
    for (int task = 0; task < TASKS; task++) {
#pragma omp target device(TARGETDART_ANY) map(to : table) map(from : results[task : 1]) nowait
        results[task] = (int)table[opaque(LENGTH - 1 - task)];
    }
    release_cpu(&state);
    for (int task = 0; task < TASKS; task++) {
        EXPECT(results[task] == LENGTH - 1 - task);
    }
}
