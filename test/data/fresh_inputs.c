// An input that an earlier task still holds is copied anew once its bytes have changed.
// RUN: %td-cc %s -o %t
// RUN: %mpirun -n 2 %t | FileCheck %s
// RUN: env TD_EMULATE_ACCELERATORS=1 %alone %t | FileCheck %s
// CHECK: saw 0 1 2 3
#include "check.h"

static int values[2000], seen[4];

static void look(int index)
{
#pragma omp target device(TARGETDART_ANY) map(to : values) map(from : seen[index : 1])
    seen[index] = values[500];
}

static void change_and_look(void)
{
    look(0);
#pragma omp target device(TARGETDART_ANY) map(from : values[500 : 1])
    values[500] = 1;
    look(1);
}

static void hold(void)
{
#pragma omp target device(TARGETDART_CPU_LOCAL) map(to : values) nowait
    EXPECT(values[0] == 0);
}

int main(void)
{
    if (launcher_rank() != 0) {
        return 0;
    }
    int state = 0;
    occupy_cpu(&state);
    hold();
    change_and_look();
    hold();
    look(2);
    values[500] = 2;
#pragma omp target device(TARGETDART_ANY) map(always, to : values) map(from : seen[2 : 1])
    seen[2] = values[500];
    hold();
    look(3);
#pragma omp target enter data device(TARGETDART_CPU) map(alloc : values[500 : 1])
    values[500] = 3;
#pragma omp target update device(TARGETDART_CPU) to(values[500 : 1])
    values[500] = 2;
#pragma omp target exit data device(TARGETDART_CPU) map(from : values[500 : 1])
    look(3);
    release_cpu(&state);
    printf("saw %d %d %d %d\n", seen[0], seen[1], seen[2], seen[3]);
}
