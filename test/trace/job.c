// A trace shows every rank and device, each task where it ran, and what crossed between ranks.
// RUN: %td-cc %s -o %t && rm -f %t.paje %t.far
// RUN: env TD_TRACE=%t.paje TD_POLICY=Demand OMP_NUM_THREADS=2 %mpirun -n 2 %t
// RUN: %digest %t.paje | FileCheck %s
// As on separate nodes; only rank 0's path counts:
// RUN: env TD_POLICY=demand OMP_NUM_THREADS=2 MPIR_CVAR_NOLOCAL=1 UCX_TLS=posix,self TD_MPI_WAIT=spin \
// RUN:   %mpirun -n 1 env TD_TRACE=%t.far %t : -n 1 env TD_TRACE=%t.missing/trace %t
// RUN: %digest %t.far | FileCheck %s
//
// CHECK:      complete finished=7 lost=0
// CHECK:      Call rank 1 thread 0: MPI_Barrier bytes=0 x1
// CHECK:      Device rank 0 cpu cpu 2 2.000000 - x1
// CHECK-NEXT: Device rank 1 cpu cpu 2 2.000000 - x1
// CHECK:      Job targetDART 1 x1
// CHECK-NEXT: Kernel rank 0 cpu: occupy_cpu:[[#]] origin=0 trips=0 stay=asked threads=2 x1
// CHECK-NEXT: Kernel rank 1 cpu: create_tasks:[[#LINE:]] origin=0 trips=10000 stay=- threads=2 x5
// CHECK-NEXT: Kernel rank 1 cpu: create_tasks:[[#]] origin=0 trips=0 stay=- threads=1 x1
// CHECK-NEXT: Migration task: rank 0 to rank 1 bytes=80000 x6
// CHECK-NEXT: Phase rank 0: td_advance 1 x1
// CHECK-NEXT: Phase rank 0: td_phase_progress 7 x1
// CHECK:      Progress rank 0: done 7 1 6 0 0 0 0 480000 480000 {{[1-9][0-9]*}} 0
// CHECK-NEXT: Progress rank 1: done 0 6 0 6 0 0 0 480000 480000 {{[1-9][0-9]*}} 0
// CHECK:      Setting targetDART: TD_POLICY demand x1
// CHECK:      Source targetDART: create_tasks:[[#LINE]] {{.*}}job.c:[[#LINE]] x1
// CHECK:      Stay rank 0: occupy_cpu:[[#]] | asked | 1 | they name a _LOCAL {{.*}} | - | name TARGETDART_ANY%2C {{.*}}check.h:
// CHECK-NEXT: Thread rank 0 thread 0
// CHECK:      Transfer fetch: rank 1 to rank 0 bytes=80000 x1
// CHECK-NEXT: Transfer result: rank 1 to rank 0 bytes=0 x1
// CHECK-NEXT: Transfer result: rank 1 to rank 0 bytes=80000 x5
#include "Inputs/traced.h"

#include <mpi.h>

enum { TASKS = 5, LENGTH = 10000 };

static double *data;

static void create_tasks(void)
{
    for (int task = 0; task < TASKS; task++) {
        double *part = data + task * LENGTH;
#pragma omp target teams distribute parallel for device(TARGETDART_ANY) map(part[0 : LENGTH]) nowait
        for (int i = 0; i < LENGTH; i++) {
            part[i] += i;
        }
    }
    double *resident = data + TASKS * LENGTH;
#pragma omp target device(TARGETDART_ANY) nowait
    for (int i = 0; i < LENGTH; i++) {
        resident[i]++;
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    data = calloc((TASKS + 1) * LENGTH, sizeof *data);
#pragma omp target data device(TARGETDART_ANY) map(data[TASKS * LENGTH : LENGTH])
    run_elsewhere(create_tasks);
    if (launcher_rank() == 0) {
        EXPECT(data[TASKS * LENGTH] == 1);
        await_in_trace("MPI_Barrier"); // A wait shows while it lasts.
    }
    MPI_Barrier(MPI_COMM_WORLD);
    td_advance(1);
    td_phase_progress(7);
    return MPI_Finalize();
}
