// An array without a clause is `tofrom`. Tasks that only read it move, and keep their order with
// those that write it.
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 %mpirun -n 2 %t 2>&1 | FileCheck %s
// CHECK: rank 0: created=[[#]] run=[[#]] sent={{[2-9][0-9]}}
// RUN: env TD_POLICY=scatter TD_EMULATE_ACCELERATORS=2 %mpirun -n 3 %t
#include "check.h"

enum { TASKS = 20, LENGTH = 50000 };

static int table[LENGTH], seen[TASKS];

static void read_table(int task)
{
#pragma omp target device(TARGETDART_ANY) map(from : seen[task : 1]) nowait
    {
        usleep(500);
        seen[task] = table[LENGTH - 1];
    }
}

static void create_readers(void)
{
    for (int task = 0; task < TASKS; task++) {
        read_table(task);
    }
}

int main(void)
{
    if (launcher_rank() != 0) {
        return 0;
    }
    table[LENGTH - 1] = 7;
    run_elsewhere(create_readers);
    EXPECT(seen[0] == 7 && seen[TASKS - 1] == 7);
    for (int task = 0; task < TASKS; task++) {
        read_table(task);
        if (task % 5 == 4) {
#pragma omp target device(TARGETDART_ANY) nowait
            table[LENGTH - 1]++;
        }
    }
#pragma omp taskwait
    for (int task = 0; task < TASKS; task++) {
        EXPECT(seen[task] == 7 + task / 5);
    }
}
