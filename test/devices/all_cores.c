// Every form of parallel kernel uses all of the rank's cores; unbound ranks divide the node's.
// REQUIRES: two-cpus
// RUN: %td-cc %s -o %t
// RUN: cpus=$(%t first-two)
// RUN: taskset -c $cpus %alone %t | FileCheck %s -DTHREADS=2
// RUN: taskset -c $cpus %mpirun -n 2 %t | FileCheck %s -DTHREADS=1
// RUN: taskset -c $cpus env OMP_NUM_THREADS=1 %alone %t | FileCheck %s -DTHREADS=1
// CHECK: threads: [[THREADS]] [[THREADS]] [[THREADS]] [[THREADS]] [[THREADS]], limited: 1 1, teams: 2
#define _GNU_SOURCE
#include "check.h"

#include <mpi.h>
#include <sched.h>

enum { ITERATIONS = 64 };

static int ids[ITERATIONS];

static int distinct_threads(void)
{
    int count = 0;
    for (int i = 0; i < ITERATIONS; i++) {
        int first = 0;
        while (ids[first] != ids[i]) {
            first++;
        }
        count += first == i;
    }
    return count;
}

#define KERNEL(directive)                                                                          \
    _Pragma(directive) for (int i = 0; i < ITERATIONS; i++)                                        \
    {                                                                                              \
        ids[i] = gettid();                                                                         \
    }                                                                                              \
    counts[kernels++] = distinct_threads()

static void report_threads(void)
{
    int counts[7], kernels = 0, teams = 0;
    KERNEL("omp target teams distribute parallel for");
    KERNEL("omp target teams distribute");
    KERNEL("omp target parallel for");
    KERNEL("omp target teams distribute parallel for num_teams(1)");
#pragma omp target teams distribute
    for (int outer = 0; outer < 1; outer++) {
#pragma omp parallel for
        for (int i = 0; i < ITERATIONS; i++) {
            ids[i] = gettid();
        }
    }
    counts[kernels++] = distinct_threads();
    KERNEL("omp target teams distribute parallel for num_teams(1) thread_limit(1)");
    KERNEL("omp target parallel for thread_limit(1)");
#pragma omp target teams num_teams(2) reduction(+ : teams)
    teams++;
    printf("threads: %d %d %d %d %d, limited: %d %d, teams: %d\n", counts[0], counts[1], counts[2],
           counts[3], counts[4], counts[5], counts[6], teams);
}

static void check_disjoint_cpus(void)
{
    cpu_set_t own, all[2];
    int ranks = 0;
#pragma omp target map(from : own) nowait
    sched_getaffinity(0, sizeof own, &own);
#pragma omp taskwait
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Allgather(&own, sizeof own, MPI_BYTE, all, sizeof own, MPI_BYTE, MPI_COMM_WORLD);
    EXPECT(ranks == 1 || (CPU_COUNT(&own) == 1 && !CPU_EQUAL(&all[0], &all[1])));
}

static void print_first_two_cpus(void)
{
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    for (int cpu = 0, found = 0; found < 2; cpu++) {
        if (CPU_ISSET(cpu, &cpus)) {
            printf(found++ == 0 ? "%d," : "%d\n", cpu);
        }
    }
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        print_first_two_cpus();
        return 0;
    }
    MPI_Init(&argc, &argv);
    omp_set_default_device(TARGETDART_CPU_LOCAL);
    report_threads();
    check_disjoint_cpus();
    return MPI_Finalize();
}
