// Tasks before MPI_Init are traced. Those after MPI_Finalize are if the rank is alone.
// RUN: %td-cc %s -o %t
// RUN: env TD_TRACE=%t.paje %mpirun -n 2 %t 2>&1 | FileCheck %s --check-prefix=LATE
// RUN: %digest %t.paje | FileCheck %s
// RUN: env TD_TRACE=%t.paje %alone %t 2>&1 | count 0
// RUN: %digest %t.paje | FileCheck %s --check-prefix=ALONE
//
// Without MPI_THREAD_MULTIPLE:
// RUN: clang $(targetdart-cc --showme:compile | grep -o -e "-I[^ ]*") -D_GNU_SOURCE -shared -fPIC %S/Inputs/funneled.c -o %t.so
// RUN: env TD_TRACE=%t.paje TD_POLICY=off %mpirun -n 2 env LD_PRELOAD=%t.so %t 2>&1 | FileCheck %s --check-prefixes=FUNNELED,LATE
// RUN: %digest %t.paje | FileCheck %s
//
// A rank that exits without MPI_Finalize waits for no other, and MPI frees nothing:
// RUN: env LSAN_OPTIONS=detect_leaks=0 TD_TRACE=%t.paje %mpirun -n 2 %t exit && exit 1 || test $? != 124
// RUN: %digest %t.paje | FileCheck %s --check-prefix=EXIT
//
// FUNNELED: rank 0: warning: this MPI lacks MPI_THREAD_MULTIPLE, so the other ranks add to the trace only
// LATE-COUNT-2: warning: the trace lacks 4 tasks of this rank, since they came after MPI_Finalize
// CHECK:      complete finished=6 lost=0
// CHECK:      Kernel rank 0 cpu: run:[[#]] origin=0 {{.*}} x3
// CHECK-NEXT: Kernel rank 1 cpu: run:[[#]] origin=1 {{.*}} x3
// ALONE: complete finished=7 lost=0
// EXIT: incomplete
// EXIT: Kernel rank 0 cpu: run:[[#]] origin=0 {{.*}} x3
#include "check.h"

#include <mpi.h>

static void run(int tasks)
{
    for (int task = 0; task < tasks; task++) {
#pragma omp target device(TARGETDART_CPU_LOCAL)
        {
        }
    }
}

int main(int argc, char **argv)
{
    run(1);
    MPI_Init(&argc, &argv);
    run(2);
    if (argc > 1 && launcher_rank() == 0) {
        exit(5);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    run(4);
}
