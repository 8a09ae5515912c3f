// A kernel stays if it calls into a library that has a mutable device variable.
// RUN: mkdir -p %t.dir && %td-cc -DLIBRARY -shared -fPIC %s -o %t.dir/libstate.so
// RUN: %td-cc %s -L%t.dir -lstate -Wl,-rpath,%t.dir -o %t
// RUN: env TD_SUMMARY=1 %mpirun -n 2 %t 2>&1 | FileCheck %s
// CHECK: rank 0: 8 tasks could not move: their module calls a library {{.*}}: offset; kernel create_tasks (library_state.c:[[#]]); the first at {{.*}}library_state.c:[[#]]
#pragma omp begin declare target
int shifted(int value);
#ifdef LIBRARY
int offset = 5;

int shifted(int value)
{
    return value + offset;
}
#endif
#pragma omp end declare target

#ifndef LIBRARY
#include "check.h"

static int results[8];

static void create_tasks(void)
{
    for (int task = 0; task < 8; task++) {
#pragma omp target device(TARGETDART_ANY) map(from : results[task : 1]) nowait
        results[task] = shifted(task);
    }
}

int main(void)
{
    run_tempted(create_tasks);
    EXPECT(launcher_rank() != 0 || results[7] == 12);
}
#endif
