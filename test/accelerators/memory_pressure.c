// Tasks wait for device memory. There is room for the resident table and one or two tasks, so the
// shared inputs are evicted, and data constructs compete with the tasks for what is left.
// RUN: %td-cc %s -o %t
// DEFINE: %{run} = env TD_SUMMARY=1 TD_EMULATE_ACCELERATORS=1
// RUN: %{run} TD_EMULATE_MEMORY=1320K %alone %t 2>&1 | FileCheck %s
// RUN: %{run} TD_EMULATE_MEMORY=1900K TD_EXECUTORS_PER_DEVICE=8 %alone %t 2>&1 | FileCheck %s
// RUN: %{run} TD_EMULATE_MEMORY=1320K TD_EMULATE_ACCELERATORS=3 %alone %t 2>&1 | FileCheck %s
// RUN: %{run} TD_EMULATE_MEMORY=1320K %mpirun -n 2 %t 2>&1 | FileCheck %s
// CHECK: run_on_cpu=0 run_on_accelerators={{[1-9]}}
#include "check.h"

enum { N = 64 << 10, INPUTS = 7, TASKS = 200 };

static int inputs[INPUTS][N], outputs[TASKS][N], table[N], passing[N];

static void add_inputs(int task)
{
    const int *first = inputs[task % INPUTS], *second = inputs[(task + 3) % INPUTS];
    int *out = outputs[task];
#pragma omp target device(TARGETDART_OFFLOAD) map(to : first[0 : N], second[0 : N])                \
    map(from : out[0 : N]) nowait
    for (int i = 0; i < N; i++) {
        out[i] = first[i] + second[i];
    }
}

/* `always` makes the task copy into resident data while it holds other memory. */
static void add_table(int task)
{
    int *out = outputs[task];
#pragma omp target device(TARGETDART_OFFLOAD) map(always, to : table) map(from : out[0 : N]) nowait
    for (int i = 0; i < N; i++) {
        out[i] = table[i] + 1;
    }
}

int main(void)
{
    for (int i = 0; i < N; i++) {
        table[i] = -i;
        for (int input = 0; input < INPUTS; input++) {
            inputs[input][i] = input * i;
        }
    }
#pragma omp target enter data device(TARGETDART_OFFLOAD) map(to : table)
    for (int task = 0; task < TASKS; task++) {
        (task % 4 == 0 ? add_table : add_inputs)(task);
        if (task % 5 == 0) {
#pragma omp target enter data device(TARGETDART_OFFLOAD) map(to : passing)
#pragma omp target exit data device(TARGETDART_OFFLOAD) map(delete : passing)
        }
    }
#pragma omp taskwait
#pragma omp target exit data device(TARGETDART_OFFLOAD) map(delete : table)
    for (int task = 0; task < TASKS; task++) {
        int factor = task % INPUTS + (task + 3) % INPUTS;
        for (int i = 0; i < N; i++) {
            EXPECT(outputs[task][i] == (task % 4 == 0 ? 1 - i : factor * i));
        }
    }
}
