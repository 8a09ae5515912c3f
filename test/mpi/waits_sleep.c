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

static void fence(int waiter)
{
    MPI_Win window;
    _Alignas(16) int cell = 0;
    MPI_Win_create(&cell, sizeof cell, sizeof cell, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Put(&waiter, 1, MPI_INT, 1 - launcher_rank(), 0, 1, MPI_INT, window);
    hold_back_rank(waiter);
    MPI_Win_fence(0, window);
    EXPECT(cell == waiter);
    MPI_Win_free(&window);
}

// While one thread of a team waits in MPI or for a region without nowait, the other sleeps too.
static void beside_other_waits(int process)
{
    int other = 0;
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 1) {
            other = gettid();
        }
#pragma omp barrier
#pragma omp masked
        {
            MPI_Bcast(&other, 1, MPI_INT, 0, MPI_COMM_WORLD);
            if (launcher_rank() == 0) {
                hold_back_thread(other);
#pragma omp taskwait
#pragma omp target device(TARGETDART_CPU_LOCAL) firstprivate(other)
                await_sleeps(process, other);
            } else {
                MPI_Barrier(MPI_COMM_WORLD);
                await_sleeps(process, other);
            }
            for (int barriers = 2 - launcher_rank(); barriers > 0; barriers--) {
                MPI_Barrier(MPI_COMM_WORLD);
            }
        }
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
    fence(waiter);
    beside_other_waits(waiter);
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
