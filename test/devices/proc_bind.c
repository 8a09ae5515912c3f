// Unbound ranks whose libomp binds its threads keep to different CPUs.
// REQUIRES: two-cpus
// RUN: %td-cc %s -o %t
// RUN: places=$(%on-two-cpus %t places)
// RUN: for setting in OMP_PROC_BIND=true OMP_PROC_BIND=spread OMP_PLACES=threads OMP_PLACES=$places; do \
// RUN:     for start in late early; do \
// RUN:         env $setting %on-two-cpus %mpirun -n 2 %t $start 2>&1 | count 0 || exit; \
// RUN:     done; \
// RUN: done
//
// Places that differ between the ranks are the user's own division, and hold.
// RUN: %on-two-cpus %mpirun -n 1 env OMP_PLACES=${places#*,} %t crossed \
// RUN:     : -n 1 env OMP_PLACES=${places%%,*} %t crossed
#define _GNU_SOURCE
#include "check.h"

#include <mpi.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>

static int only_cpu(void)
{
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    return CPU_COUNT(&cpus) == 1 ? sched_getcpu() : -1;
}

static void print_places(void)
{
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    for (int cpu = 0, found = 0; found < 2; cpu++) {
        if (CPU_ISSET(cpu, &cpus)) {
            printf(found++ == 0 ? "{%d}," : "{%d}\n", cpu);
        }
    }
}

int main(int argc, char **argv)
{
    const char *mode = argv[argc - 1];
    if (strcmp(mode, "places") == 0) {
        print_places();
        return 0;
    }
    int own = -1, blocking = -1, deferred = -1, all[2];
    if (strcmp(mode, "early") == 0) {
#pragma omp parallel
        usleep(0);
    }
    MPI_Init(&argc, &argv);
#pragma omp parallel num_threads(2)
#pragma omp critical
    {
        EXPECT(only_cpu() >= 0 && (own < 0 || own == only_cpu()));
        own = only_cpu();
    }
#pragma omp target device(TARGETDART_CPU_LOCAL) map(from : blocking)
    blocking = only_cpu();
#pragma omp target device(TARGETDART_CPU_LOCAL) map(from : deferred) nowait
    deferred = only_cpu();
#pragma omp taskwait
    MPI_Allgather(&own, 1, MPI_INT, all, 1, MPI_INT, MPI_COMM_WORLD);
    bool is_crossed = strcmp(mode, "crossed") == 0;
    EXPECT(is_crossed ? all[0] > all[1] : all[0] < all[1]);
    EXPECT(blocking == own && deferred == own);
    return MPI_Finalize();
}
