// Tasks take their own rank's `declare target` variables along, to any device. Only the kernels
// that use a static variable stay, and without the access pass all of them.
// RUN: %td-cc %s -o %t
// DEFINE: %{scatter} = env TD_SUMMARY=1 TD_POLICY=scatter
// RUN: %{scatter} %mpirun -n 3 %t 2>&1 | FileCheck %s
// RUN: %{scatter} TD_EMULATE_ACCELERATORS=2 %mpirun -n 3 %t 2>&1 | FileCheck %s
// CHECK-DAG: rank 0: created=99 run=[[#]] sent=96
// CHECK-DAG: rank 2: created=99 run=[[#]] sent=96
// CHECK-DAG: rank 0: 3 tasks could not move: they use a static device variable: {{.*}}calls
// RUN: %td-cc --no-access-pass %s -o %t
// RUN: %{scatter} TD_EMULATE_ACCELERATORS=2 %mpirun -n 2 %t 2>&1 | FileCheck %s --check-prefix=BLIND
// BLIND: rank 0: created=99 run=99 sent=0
#include "check.h"

enum { TASKS = 30, LENGTH = 5000 };

#pragma omp begin declare target
const int signs[2] = {1, -1};
int factor = 1, total = 100, table[LENGTH], *rows;

static int count_call(void)
{
    static int calls;
    return ++calls;
}
#pragma omp end declare target

int linked[LENGTH];
#pragma omp declare target link(linked)

static void read_variables(int round)
{
    int results[TASKS], own = 10 * launcher_rank() + round;
    factor = table[LENGTH - 1] = rows[1] = linked[2] = own;
#pragma omp target update device(TARGETDART_ANY) to(factor, table[LENGTH - 1 : 1], rows[1 : 1])
    factor = table[LENGTH - 1] = rows[1] = -1;
    for (int task = 0; task < TASKS; task++) {
#pragma omp target device(TARGETDART_ANY) map(from : results[task : 1]) map(to : linked) nowait
        results[task] = signs[task % 2] * (factor + table[LENGTH - 1] + rows[1] + linked[2]);
    }
#pragma omp taskwait
    for (int task = 0; task < TASKS; task++) {
        EXPECT(results[task] == signs[task % 2] * 4 * own);
    }
}

static void write_variables(int round)
{
    int calls = 0;
#pragma omp target device(TARGETDART_ANY)
    total += factor;
#pragma omp target device(TARGETDART_ANY)
    table[round] = total;
#pragma omp target device(TARGETDART_ANY) map(from : calls)
    calls = count_call();
    EXPECT(calls == round + 1);
}

int main(void)
{
    rows = calloc(LENGTH, sizeof *rows);
#pragma omp target enter data device(TARGETDART_ANY) map(to : rows[0 : LENGTH])
    for (int round = 0; round < 3; round++) {
        read_variables(round);
        write_variables(round);
    }
#pragma omp target update device(TARGETDART_ANY) from(total, table)
    int own = 10 * launcher_rank();
    EXPECT(table[0] == 100 + own && table[1] == 101 + 2 * own && total == 103 + 3 * own);
}
