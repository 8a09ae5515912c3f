// Scatter sends every task that may move to another rank and any device, as its seed decides.
// RUN: %td-cc %s -o %t
// DEFINE: %{run} = env TD_POLICY=scatter TD_EMULATE_ACCELERATORS=1
// RUN: %{run} %mpirun -n 3 %t > %t.first && FileCheck %s < %t.first
// RUN: not grep 'rank 0' %t.first
// CHECK-DAG: td-cpu of rank 1
// CHECK-DAG: td-cpu of rank 2
// CHECK-DAG: {{td-accelerator|double-gpu}} of rank 1
// CHECK-DAG: {{td-accelerator|double-gpu}} of rank 2
// RUN: %{run} TD_SCATTER_SEED=1 %mpirun -n 3 %t | diff - %t.first
// RUN: %{run} TD_SCATTER_SEED=2 %mpirun -n 3 %t > %t.second && not diff %t.first %t.second
// RUN: %{run} %alone %t | FileCheck %s --check-prefix=ALONE
// ALONE-DAG: td-cpu of rank 0
// ALONE-DAG: {{td-accelerator|double-gpu}} of rank 0
#define _GNU_SOURCE
#include "check.h"

#include <pthread.h>

enum { TASKS = 40 };

typedef struct {
    char thread[16];
    int rank;
} place_t;

static void locate(place_t *place)
{
    pthread_getname_np(pthread_self(), place->thread, sizeof place->thread);
    place->rank = launcher_rank();
}

int main(void)
{
    place_t places[TASKS];
    for (int task = 0; launcher_rank() == 0 && task < TASKS; task += 2) {
#pragma omp target device(TARGETDART_ANY) map(from : places[task : 1]) nowait
        locate(&places[task]);
#pragma omp target device(TARGETDART_ANY) map(from : places[task + 1 : 1])
        locate(&places[task + 1]);
    }
#pragma omp taskwait
    for (int task = 0; launcher_rank() == 0 && task < TASKS; task++) {
        printf("%s of rank %d\n", places[task].thread, places[task].rank);
    }
}
