// After a fork before any use, both processes can use the devices. That holds for a rank too, even
// one that is running tasks of other ranks.
// ThreadSanitizer refuses new threads in the child of a process that had several.
// UNSUPPORTED: tsan
// A child lacks the threads that refer to its memory, so all of that would count as leaked.
// RUN: export LSAN_OPTIONS=detect_leaks=0
// RUN: %td-cc %s -o %t
// RUN: %alone %t | FileCheck %s
// RUN: env TD_TRACE=%t.paje TD_WATCHDOG=60 TD_EMULATE_ACCELERATORS=1 %alone %t | FileCheck %s
// RUN: env TD_POLICY=scatter %mpirun -n 2 %t | FileCheck %s --check-prefixes=CHECK,TWO
// RUN: %td-cc -DWITH_MPI %s -o %t.mpi
// RUN: env TD_POLICY=scatter TD_TRACE=%t.paje %mpirun -n 2 %t.mpi \
// RUN:     | FileCheck %s --check-prefixes=CHECK,TWO
// RUN: %td-cc -DDEVICE=0 %s -o %t.default
// RUN: env TD_DEFAULT_DEVICE=any %mpirun -n 2 %t.default | FileCheck %s --check-prefixes=CHECK,TWO
// CHECK-DAG: child of rank 0: 9900
// CHECK-DAG: rank 0: 9900
// TWO-DAG: child of rank 1: 9900
// TWO-DAG: rank 1: 9900
#include "check.h"

#include <mpi.h>
#include <sys/wait.h>

#ifndef DEVICE
#define DEVICE TARGETDART_ANY
#endif

enum { COUNT = 100 };

static void use_devices(const char *who)
{
    int values[COUNT] = {0}, sum = 0;
#pragma omp target enter data device(DEVICE) map(to : values)
#pragma omp target teams distribute parallel for device(DEVICE) nowait
    for (int i = 0; i < COUNT; i++) {
        values[i] = 2 * i;
    }
#pragma omp taskwait
    EXPECT(values[1] == 0 && omp_target_is_present(values, DEVICE));
#pragma omp target device(DEVICE) map(tofrom : sum)
    for (int i = 0; i < COUNT; i++) {
        sum += values[i];
    }
#pragma omp target exit data device(DEVICE) map(from : values)
    EXPECT(values[1] == 2);
    printf("%s %d: %d\n", who, launcher_rank(), sum);
    fflush(stdout);
}

static void fork_and_use(void)
{
    int status = -1;
    pid_t child = fork();
    use_devices(child == 0 ? "child of rank" : "rank");
    if (child == 0) {
        exit(0);
    }
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

int main(void)
{
#ifdef WITH_MPI
    MPI_Init(NULL, NULL);
    if (launcher_rank() == 1) {
        MPI_Barrier(MPI_COMM_WORLD); // it has run the other's tasks by then
    }
    fork_and_use();
    if (launcher_rank() == 0) {
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
#else
    fork_and_use();
#endif
}
