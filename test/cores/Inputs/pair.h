/* For tests in which rank 0 borrows the one core of rank 1. They prove where code has run by asking
 * for its CPU and thread, and wait for what they expect, so no result depends on speed. */
#pragma once

#define _GNU_SOURCE
#include "check.h"

#include <mpi.h>
#include <sched.h>
#include <string.h>

typedef struct {
    int rank;
    int cpus[2], processes[2]; /* by rank */
} pair_t;

static inline pair_t meet(void)
{
    pair_t pair;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &pair.rank);
    MPI_Allgather(&(int){sched_getcpu()}, 1, MPI_INT, pair.cpus, 1, MPI_INT, MPI_COMM_WORLD);
    MPI_Allgather(&(int){getpid()}, 1, MPI_INT, pair.processes, 1, MPI_INT, MPI_COMM_WORLD);
    return pair;
}

static inline void tell(int rank)
{
    MPI_Send(NULL, 0, MPI_INT, rank, 0, MPI_COMM_WORLD);
}

static inline void hear(int rank)
{
    MPI_Recv(NULL, 0, MPI_INT, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static inline int read_flag(const int *flag)
{
    return __atomic_load_n(flag, __ATOMIC_ACQUIRE);
}

static inline void raise_flag(int *flag)
{
    __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
}

static inline void wait_for_flag(const int *flag)
{
    while (!read_flag(flag)) {
        usleep(100);
    }
}

/* A blocking kernel that cannot end before a slice of it has run on that CPU, in this process. */
static inline void borrow(int cpu)
{
    int process = getpid(), was_there = 0, visits = 0;
#pragma omp target teams distribute parallel for map(was_there, visits)
    for (int i = 0; i < 1000; i++) {
        if (i == 0) {
            wait_for_flag(&was_there);
        } else if (sched_getcpu() == cpu && getpid() == process) {
            raise_flag(&was_there);
        }
#pragma omp atomic
        visits++;
    }
    EXPECT(visits == 1000);
}

/* Returns how many slices of a long kernel have run on that CPU. */
static inline int try_to_borrow(int cpu)
{
    int count = 0;
#pragma omp target teams distribute parallel for reduction(+ : count)
    for (int i = 0; i < 200; i++) {
        usleep(1000);
        count += sched_getcpu() == cpu;
    }
    return count;
}
