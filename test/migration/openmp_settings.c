// A task stays if it could notice what it cannot take along: places, or a setting of the whole
// process that differs between ranks. Other kernels of its module still move.
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 %mpirun -n 1 %t : -n 1 env OMP_THREAD_LIMIT=1 %t 2>&1 | FileCheck %s
// CHECK-DAG: 3 threads
// CHECK-DAG: OpenMP setting that differs between ranks{{.*}}OMP_THREAD_LIMIT
// CHECK-DAG: may belong to their process{{.*}}omp_get_num_places
#include "check.h"

static int threads, places, processes[3];

static void asking(void)
{
#pragma omp target device(TARGETDART_ANY) map(from : threads, processes[0 : 1]) nowait
#pragma omp parallel num_threads(3)
#pragma omp masked
    {
        threads = omp_get_num_threads();
        processes[0] = getpid();
    }
#pragma omp target device(TARGETDART_ANY) map(from : places, processes[1 : 1]) nowait
    {
        places = omp_get_num_places();
        processes[1] = getpid();
    }
}

static void silent(void)
{
#pragma omp target device(TARGETDART_ANY) map(from : processes[2 : 1]) nowait
    processes[2] = getpid();
}

int main(void)
{
    run_tempted(asking);
    run_elsewhere(silent);
    if (launcher_rank() == 0) {
        EXPECT(processes[0] == getpid() && processes[1] == getpid() && processes[2] != getpid());
        printf("%d threads\n", threads);
    }
}
