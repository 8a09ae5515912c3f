// td_phase_progress may come at any time, from any thread of any ranks, and under any policy.
// RUN: %td-cc %s -o %t
// RUN: %alone %t 0
// RUN: env TD_POLICY=off %mpirun -n 2 %t 0
// RUN: env TD_POLICY=scatter %mpirun -n 2 %t 1
// RUN: env TD_POLICY=fine %mpirun -n 3 %t 1
// RUN: env TD_POLICY=predictive %mpirun -n 3 %t 1
// RUN: env TD_POLICY=coarse %mpirun -n 5 %t 1
// RUN: env SKIP_FINE_GRAINED_SCHEDULING=yes %mpirun -n 5 %t 1
//
// TD_POLICY=coarse needs no call.
// RUN: env TD_POLICY=coarse %mpirun -n 3 %t silent 1
#include "check.h"

#include <mpi.h>

enum { TASKS = 30 };

static int ran_on[TASKS], must_move;

static int count_moved(void)
{
    int moved = 0;
    for (int task = 0; task < TASKS; task++) {
        moved += __atomic_load_n(&ran_on[task], __ATOMIC_RELAXED) > 0;
    }
    return moved;
}

int main(int argc, char **argv)
{
    int is_silent = argc > 2, state = 0;
    must_move = atoi(argv[argc - 1]);
    if (!is_silent && launcher_rank() == 0) {
        td_phase_progress(0);
    }
    MPI_Init(&argc, &argv);
    if (launcher_rank() == 0) {
        usleep(300000); // The rounds wait for the work.
        occupy_cpu(&state);
        for (int task = 0; task < TASKS; task++) {
#pragma omp target device(TARGETDART_ANY) map(from : ran_on[task : 1]) nowait
            ran_on[task] = launcher_rank();
        }
        while (count_moved() < must_move) {
            usleep(1000);
        }
        release_cpu(&state);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    // These leave rounds outstanding.
#pragma omp parallel for num_threads(2)
    for (int call = 0; call < 20 * (launcher_rank() % 2) * !is_silent; call++) {
        usleep(500);
        td_phase_progress(call);
    }
    MPI_Finalize();
    td_phase_progress(0);
}
