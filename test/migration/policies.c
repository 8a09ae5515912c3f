// TD_POLICY=fine moves tasks until the ranks differ by its threshold; off moves none.
// RUN: %td-cc %s -o %t
// RUN: env TD_POLICY=fine %mpirun -n 2 %t 18 | FileCheck %s -DMOVED=18
// RUN: env TD_POLICY=fine TD_FINE_THRESHOLD=10 %mpirun -n 2 %t 11 | FileCheck %s -DMOVED=11
// RUN: env TD_POLICY=fine TD_FINE_THRESHOLD=21 %mpirun -n 2 %t 0 | FileCheck %s -DMOVED=0
// RUN: env TD_POLICY=fine %mpirun -n 5 %t 18 | FileCheck %s -DMOVED=18
// RUN: env TD_POLICY=off %mpirun -n 2 %t 0 | FileCheck %s -DMOVED=0
// RUN: env TD_POLICY=demand %mpirun -n 2 %t 20 | FileCheck %s -DMOVED=20
// CHECK: moved [[MOVED]]{{$}}
#include "check.h"

enum { TASKS = 20 };

static int ran_on[TASKS], expected;

static int count_moved(void)
{
    int moved = 0;
    for (int task = 0; task < TASKS; task++) {
        moved += __atomic_load_n(&ran_on[task], __ATOMIC_RELAXED) > 0;
    }
    return moved;
}

// With the task that occupies the CPU, the backlog starts at 21.
static void create_tasks(void)
{
    for (int task = 0; task < TASKS; task++) {
#pragma omp target device(TARGETDART_ANY) map(from : ran_on[task : 1]) nowait
        ran_on[task] = launcher_rank();
    }
    while (count_moved() < expected) {
        usleep(1000);
    }
}

int main(int argc, char **argv)
{
    expected = atoi(argv[argc - 1]);
    run_tempted(create_tasks);
    if (launcher_rank() == 0) {
        printf("moved %d\n", count_moved());
    }
}
