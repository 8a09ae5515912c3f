// Waiting threads sleep. The test counts voluntary context switches, which a spinning thread does
// not make; bench/ measures the CPU time.
// RUN: %td-cc %s -o %t && %mpirun -n 2 %t | FileCheck %s
// CHECK: every wait slept
#define _GNU_SOURCE
#include "check.h"

#include <mpi.h>
#include <string.h>

static long sleeps_of(int process, int thread)
{
    char text[256];
    snprintf(text, sizeof text, "/proc/%d/task/%d/status", process, thread);
    FILE *file = fopen(text, "r");
    EXPECT(file != NULL);
    while (fgets(text, sizeof text, file) != NULL && strncmp(text, "voluntary", 9) != 0) {
    }
    fclose(file);
    return atol(strchr(text, ':') + 1);
}

// Whatever the thread waits for is held back until it has slept repeatedly.
static void await_sleeps(int process, int thread)
{
    for (long start = sleeps_of(process, thread); sleeps_of(process, thread) < start + 10;) {
        usleep(1000);
    }
}

static void hold_back_thread(int thread)
{
#pragma omp target device(TARGETDART_CPU_LOCAL) nowait
    await_sleeps(getpid(), thread);
}

static void openmp_waits(void)
{
    hold_back_thread(gettid());
#pragma omp taskwait
#pragma omp taskgroup
    hold_back_thread(gettid());
    int threads[3];
#pragma omp parallel num_threads(3)
    {
        threads[omp_get_thread_num()] = gettid();
#pragma omp barrier
#pragma omp single
        for (int i = 0; i < 3; i++) {
            hold_back_thread(threads[i]);
        }
    }
}

static void hold_back_rank(int waiter)
{
    if (launcher_rank() == 1) {
        await_sleeps(waiter, waiter);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int waiter = getpid(), value = 0;
    MPI_Bcast(&waiter, 1, MPI_INT, 0, MPI_COMM_WORLD);
    hold_back_rank(waiter);
    MPI_Barrier(MPI_COMM_WORLD);
    hold_back_rank(waiter);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    hold_back_rank(waiter);
    MPI_Bcast(&value, 1, MPI_INT, 1, MPI_COMM_WORLD);
    hold_back_rank(waiter);
    if (launcher_rank() == 1) {
        MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        openmp_waits();
        puts("every wait slept");
    }
    return MPI_Finalize();
}
