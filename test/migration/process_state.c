// A kernel that touches its process's state stays, and the summary names what it uses.
// RUN: mkdir -p %t.dir && clang -DLIBRARY -shared -fPIC %s -o %t.dir/libplain.so
// RUN: %td-cc -DUNIT -c %s -o %t.o
// RUN: for level in -O0 -O2; do \
// RUN:     %td-cc $level %s %t.o %t.dir/libplain.so -lm -o %t && \
// RUN:     env TD_SUMMARY=1 %mpirun -n 2 %t 2>&1 | FileCheck %s || exit; \
// RUN: done
// RUN: %td-cc --no-access-pass %s %t.o %t.dir/libplain.so -lm -o %t
// RUN: env TD_SUMMARY=1 %mpirun -n 2 %t 2>&1 | FileCheck %s --check-prefix=BLIND
// CHECK-DAG: rank 0: created=14 run=14 sent=0
// BLIND-DAG: rank 0: created=14 run=14 sent=0
// BLIND-DAG: they were not analysed, and their module uses what may belong to its process: {{[A-Za-z_]+}}; kernel
int twice(int value);
#pragma omp begin declare target
int draw(void);
#pragma omp end declare target

#if defined LIBRARY
int twice(int value)
{
    return 2 * value;
}
#elif defined UNIT
#include <stdlib.h>

int draw(void)
{
    return (int)lrand48();
}
#else
#include "check.h"

#include <fenv.h>
#include <math.h>
#include <mpi.h>
#include <string.h>
#include <xmmintrin.h>

#pragma omp declare target(signgam)

#define TASK _Pragma("omp target device(TARGETDART_ANY) nowait")

static void use_library(void)
{
    FILE *file = tmpfile();
    EXPECT(file != NULL);
    int descriptor = fileno(file);
    // CHECK-DAG: 1 tasks could not move: they use what may belong to their process: dprintf; kernel use_library (process_state.c:[[#@LINE+1]]);
    TASK dprintf(descriptor, "x");
    // CHECK-DAG: their process: fprintf;
    TASK fprintf(file, "%d", descriptor);
    // CHECK-DAG: their process: srand;
    TASK srand(descriptor);
    // CHECK-DAG: their process: strtok;
    TASK strtok((char[]){"a b"}, " ");
    // CHECK-DAG: their process: setenv;
    TASK setenv("NAME", "value", 1);
    // CHECK-DAG: their process: MPI_Initialized;
    TASK MPI_Initialized(&(int){0});
    // CHECK-DAG: their process: signgam;
    TASK usleep(signgam > 1);
    // CHECK-DAG: their process: twice;
    TASK twice(1);
    // CHECK-DAG: their process: lrand48;
    TASK draw();
}

static void change_settings(void)
{
    // CHECK-DAG: their process: fesetround;
    TASK fesetround(FE_UPWARD);
    // CHECK-DAG: their process: a control register;
    TASK _mm_setcsr(_mm_getcsr());
    // CHECK-DAG: their process: inline assembly;
    TASK __asm__ volatile("fnclex");
    // CHECK-DAG: their process: omp_set_schedule;
    TASK omp_set_schedule(omp_sched_dynamic, 2);
}

static void create_tasks(void)
{
    use_library();
    change_settings();
}

int main(void)
{
    run_tempted(create_tasks);
}
#endif
