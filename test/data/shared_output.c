// Tasks that write one range give one device's result, in the order of their creation.
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 %mpirun -n 2 %t 2>&1 | FileCheck %s
// RUN: env TD_EMULATE_ACCELERATORS=2 %mpirun -n 2 %t
// CHECK: rank 0: created=201 {{.*}} sent={{[1-9]}}
#include "check.h"

enum { TASKS = 50, LENGTH = 5000 };

static unsigned hash;
static long sum;
static int slots[LENGTH], window[TASKS + 2];

static void create_tasks(void)
{
    for (int task = 0; task < TASKS; task++) {
#pragma omp target device(TARGETDART_ANY) map(tofrom : hash) nowait
        hash = 31 * hash + task;
#pragma omp target teams distribute parallel for device(TARGETDART_ANY) reduction(+ : sum) nowait
        for (int i = 0; i < 100; i++) {
            sum += i;
        }
#pragma omp target device(TARGETDART_ANY) nowait
        slots[task] = task;
#pragma omp target device(TARGETDART_ANY) map(tofrom : window[task : 3]) nowait
        for (int i = 0; i < 3; i++) {
            window[task + i]++;
        }
    }
}

int main(void)
{
    if (launcher_rank() != 0) {
        return 0;
    }
    run_tempted(create_tasks);
    unsigned expected = 0;
    for (int task = 0; task < TASKS; task++) {
        expected = 31 * expected + task;
        EXPECT(slots[task] == task && window[task] == (task < 2 ? task + 1 : 3));
    }
    EXPECT(hash == expected && sum == 4950L * TASKS);
}
