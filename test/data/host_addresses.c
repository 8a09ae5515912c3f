// A task that could reach this rank's memory without a map clause stays, however it gets there.
// RUN: %td-cc %s -o %t && env TD_SUMMARY=1 %mpirun -n 2 %t 2>&1 | FileCheck %s
// CHECK-DAG: rank 0: created=5 run=5 sent=0
// CHECK-DAG: rank 0: 1 tasks could not move: they get an address that no map clause covers: bare;
// CHECK-DAG: rank 0: 1 tasks could not move: they get an address that no map clause covers: claimed;
// CHECK-DAG: rank 0: 1 tasks could not move: they get an address that no map clause covers: first;
// CHECK-DAG: rank 0: 1 tasks could not move: they get an address that no map clause covers: mapped;
// RUN: %td-cc --no-access-pass %s -o %t && env TD_SUMMARY=1 %mpirun -n 2 %t 2>&1 | FileCheck %s
// RUN: %td-cc -DUNIFIED %s -o %t && env TD_SUMMARY=1 %mpirun -n 2 %t 2>&1 | FileCheck %s --check-prefix=UNIFIED
// UNIFIED-COUNT-5: rank 0: 1 tasks could not move: the program requires unified_shared_memory
#ifdef UNIFIED
#pragma omp requires unified_shared_memory
int global;
#pragma omp declare target(global)
#endif

#include "check.h"

static int values[4];

static void create_tasks(void)
{
    int *bare = &values[0], *claimed = &values[1];
    struct {
        int *pointer;
    } first = {&values[2]}, mapped = {&values[3]};
#pragma omp target device(TARGETDART_ANY) nowait
    *bare = 1;
#pragma omp target device(TARGETDART_ANY) is_device_ptr(claimed) nowait
    *claimed = 1;
#pragma omp target device(TARGETDART_ANY) firstprivate(first) nowait
    *first.pointer = 1;
#ifdef UNIFIED
    static __typeof__(mapped) lasting;
    lasting = mapped;
    global = 41;
#pragma omp target device(TARGETDART_ANY) map(to : lasting) nowait
    *lasting.pointer = 1;
#pragma omp target device(TARGETDART_ANY) nowait
    global++;
#else
#pragma omp target device(TARGETDART_ANY) map(to : mapped) nowait
    *mapped.pointer = 1;
#endif
}

int main(void)
{
    run_tempted(create_tasks);
    EXPECT(launcher_rank() != 0 || values[0] + values[1] + values[2] + values[3] == 4);
#ifdef UNIFIED
    EXPECT(launcher_rank() != 0 || global == 42);
#endif
}
