// A program without MPI calls balances under mpiexec, while a rank is already leaving main.
// RUN: %td-cc %s -o %t
// RUN: %mpirun -n 2 env TD_SUMMARY=1 %t elsewhere 2>&1 | FileCheck %s --implicit-check-not=refused
// CHECK: 20 tasks on rank 1
//
// MPI's own bindings refer to MPI_Init, which does not count.
// RUN: %if fortran %{ %td-cc %s -Wl,--no-as-needed $(%mpifort -show | xargs -n 1 | grep '^-[Ll]') \
// RUN:     -o %t.bound && %mpirun -n 2 %t.bound elsewhere | FileCheck %s %}
//
// It also runs alone, and so does a copy that a rank starts.
// RUN: %alone %t | FileCheck %s --check-prefix=ALONE
// RUN: %mpirun -n 2 %t system %t | FileCheck %s --check-prefix=ALONE
// ALONE: 0 tasks on rank 1
#include "check.h"

static int ran_on[20];

static void create_tasks(void)
{
    for (int task = 0; task < 20; task++) {
#pragma omp target device(TARGETDART_ANY) map(from : ran_on[task : 1]) nowait
        ran_on[task] = 100 + launcher_rank();
    }
}

int main(int argc, char **argv)
{
    if (launcher_rank() != 0) {
        return 0;
    }
    if (argc > 2) {
        return system(argv[2]) != 0;
    }
    (argc > 1 ? run_elsewhere : run_tempted)(create_tasks);
    int moved = 0;
    for (int task = 0; task < 20; task++) {
        EXPECT(ran_on[task] >= 100);
        moved += ran_on[task] == 101;
    }
    printf("%d tasks on rank 1\n", moved);
}
