// Tasks that are stuck behind a long one on another rank come back, or go on to a third rank.
// RUN: %td-cc %s -o %t
// RUN: rm -rf %t.d && mkdir %t.d && env TD_SUMMARY=1 %mpirun -n 2 %t %t.d 2>&1 | FileCheck %s
// RUN: rm -rf %t.d && mkdir %t.d && env TD_SUMMARY=1 %mpirun -n 3 %t %t.d 2>&1 | FileCheck %s
// RUN: rm -rf %t.d && mkdir %t.d && env TD_SUMMARY=1 TD_POLICY=demand %mpirun -n 2 %t %t.d 2>&1 \
// RUN:     | FileCheck %s
// CHECK: rank 0: {{[0-9]+}} tasks came back from other ranks
#include "check.h"
#include "errand.h"

#include <mpi.h>
#include <stdbool.h>
#include <sys/stat.h>

enum { TASKS = 60 };

static int ran_on[TASKS];

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

/* With a trap, the first task on rank 1 lasts until it is let go, and the others until it
 * has begun. */
int run_errand(int has_trap)
{
    bool is_trapped = has_trap && launcher_rank() == 1 && mkdir("trapped", 0700) == 0;
    while (has_trap && !exists(is_trapped ? "free" : "trapped")) {
        usleep(1000);
    }
    return launcher_rank();
}

static void create_tasks(bool has_trap)
{
    for (int task = 0; task < TASKS; task++) {
        ran_on[task] = -1;
#pragma omp target device(TARGETDART_ANY) map(tofrom : ran_on[task : 1]) nowait
        ran_on[task] = errand(has_trap);
    }
}

static int count_on(int rank)
{
    int count = 0;
    for (int task = 0; task < TASKS; task++) {
        count += __atomic_load_n(&ran_on[task], __ATOMIC_RELAXED) == rank;
    }
    return count;
}

static void lend_and_recall(int ranks)
{
    int state = 0;
    occupy_cpu(&state);
    /* These show the tasks to be short, so that the next go in batches. */
#pragma omp taskgroup
    create_tasks(false);
    create_tasks(true);
    while (!exists("trapped")) {
        usleep(1000);
    }
    if (ranks == 2) {
        set_flag((long)&state, 2);
    }
    while (count_on(-1) > 1) {
        usleep(1000);
    }
    EXPECT(count_on(ranks == 2 ? 0 : 2) == TASKS - 1 && mkdir("free", 0700) == 0);
    release_cpu(&state);
    EXPECT(count_on(1) == 1);
}

int main(int argc, char **argv)
{
    int ranks = 0;
    EXPECT(chdir(argv[argc - 1]) == 0);
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (launcher_rank() == 0) {
        lend_and_recall(ranks);
    }
    return MPI_Finalize();
}
