/* Prints how many of rank 0's tasks moved, and the thread level that plain MPI_Init gave. */
#include "check.h"

#include <mpi.h>

enum { TASKS = 20 };

static int ran_on[TASKS];
static int (*volatile barrier)(MPI_Comm) = MPI_Barrier;

static void create_tasks(void)
{
    for (int task = 0; task < TASKS; task++) {
#pragma omp target teams num_teams(1) device(TARGETDART_ANY) map(from : ran_on[task : 1]) nowait
        ran_on[task] = 100 + launcher_rank();
    }
}

/* With an argument, the tasks are not expected to move. */
int run_job(int argc, char **argv)
{
    int is_started = 0, level = 0, done = 0, moved = 0;
    MPI_Initialized(&is_started);
    if (!is_started) {
        MPI_Init(&argc, &argv);
    }
    td_init(NULL);
    if (argc > 1) {
        run_tempted(create_tasks);
    } else {
        run_elsewhere(create_tasks);
    }
    td_advance(1);
    finalizeTargetDART();
    /* Also through a pointer in the program's data. */
    if (launcher_rank() == 0) {
        barrier(MPI_COMM_WORLD);
    } else {
        MPI_Barrier(MPI_COMM_WORLD);
    }
    for (int task = 0; task < TASKS; task++) {
        done += ran_on[task] >= 100;
        moved += ran_on[task] == 101;
    }
    MPI_Query_thread(&level);
    if (launcher_rank() == 0) {
        printf("%d of %d tasks moved, with %s\n", moved, done,
               level == MPI_THREAD_MULTIPLE ? "threads" : "one thread");
    }
    return MPI_Finalize();
}

int main(int argc, char **argv)
{
    return run_job(argc, argv);
}
