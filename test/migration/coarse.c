// Coarse rounds even out the ten distributions of the thesis, and move no task needlessly.
// RUN: %td-cc %s -o %t
// DEFINE: %{run} = env SKIP_FINE_GRAINED_SCHEDULING=0 TD_SUMMARY=1 %mpirun -n 4 %t
// DEFINE: %{even} = 2>&1 | FileCheck %s
// RUN: %{run} 0 100 100 100 100 %{even} --check-prefix=STAY
// RUN: %{run} 0 53 250 74 23 %{even}
// RUN: %{run} 0 250 142 0 8 %{even}
// RUN: %{run} 0 95 165 51 89 %{even}
// RUN: %{run} 0 94 31 108 167 %{even}
// RUN: %{run} 0 249 112 31 8 %{even}
// RUN: %{run} 2 250 123 13 14 %{even}
// RUN: %{run} 2 129 40 150 81 %{even}
// RUN: %{run} 2 90 250 7 53 %{even}
// RUN: %{run} 2 185 80 18 117 %{even}
// CHECK-COUNT-4: run=101 {{(sent=0 received=[0-9]+|sent=[0-9]+ received=0)}} {{.*}} phases=1{{$}}
//
// Without a call nothing moves, whatever the policy.
// RUN: %{run} -1 400 0 0 0 %{even} --check-prefix=STAY
// RUN: env TD_POLICY=fine %{run} -1 400 0 0 0 %{even} --check-prefix=STAY
// RUN: env TD_POLICY=coarse %{run} -1 400 0 0 0 %{even} --check-prefix=STAY
// STAY-COUNT-4: sent=0 received=0
//
// RUN: not %mpirun -n 1 %t : -n 1 env SKIP_FINE_GRAINED_SCHEDULING=1 %t 2>&1 \
// RUN:     | FileCheck %s --check-prefix=MIXED
// MIXED: SKIP_FINE_GRAINED_SCHEDULING is "1" here but differs on rank 0
#include "check.h"

#include <dlfcn.h>
#include <mpi.h>

enum { RANKS = 4, TASKS = 400 };

static int rounds;

// Each round has one prefix sum.
int PMPI_Iexscan(const void *own, void *before, int count, MPI_Datatype type, MPI_Op operation,
                 MPI_Comm communicator, MPI_Request *request)
{
    __typeof__(PMPI_Iexscan) *real = (__typeof__(real))dlsym(RTLD_NEXT, "PMPI_Iexscan");
    set_flag((long)&rounds, rounds + 1);
    return real(own, before, count, type, operation, communicator, request);
}

static int count_done(const int *squares, int tasks)
{
    int done = 0;
    for (int task = 0; task < tasks; task++) {
        done += __atomic_load_n(&squares[task], __ATOMIC_RELAXED) > 0;
    }
    return done;
}

// The arguments are the rank that calls td_phase_progress, and each rank's tasks.
int main(int argc, char **argv)
{
    static int squares[TASKS];
    int rank = 0, state = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    EXPECT(argc == 2 + RANKS);
    int caller = atoi(argv[1]), tasks = atoi(argv[2 + rank]);
    occupy_cpu(&state);
    for (int task = 0; task < tasks; task++) {
#pragma omp target device(TARGETDART_ANY) map(from : squares[task : 1]) nowait
        squares[task] = 1 + task * task;
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == caller) {
        td_phase_progress(0);
    }
    // No task runs meanwhile, so a round that repeated an earlier one would overshoot.
    if (caller >= 0) {
        await_flag((long)&rounds, 5);
        // An idle origin would ask a late rank for its tasks back.
        while (count_done(squares, tasks) < tasks - TASKS / RANKS) {
            usleep(1000);
        }
    } else {
        usleep(100000);
    }
    release_cpu(&state);
    td_advance(1);
    for (int task = 0; task < tasks; task++) {
        EXPECT(squares[task] == 1 + task * task);
    }
    MPI_Finalize();
    EXPECT(rounds == (caller >= 0 ? 5 : 0));
}
