// A rank admits only what fits into its memory. The other tasks run at home.
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 TD_REMOTE_MEMORY=20M %mpirun -n 2 %t 2>&1 | FileCheck %s
// The same if the allocation itself fails. The default policy would not even offer that task.
// RUN: env TD_SUMMARY=1 TD_POLICY=demand TD_REMOTE_MEMORY=1T %mpirun -n 2 %t limit 2>&1 | FileCheck %s
// CHECK-DAG: rank 0: created=10 run=2 sent=8
// CHECK-DAG: rank 0: [[#]] offers were refused: the other rank lacked memory
#include "check.h"

#include <mpi.h>
#include <string.h>
#include <sys/resource.h>

enum { SMALL = 12 << 20, LARGE = 1 << 30, TASKS = 9, LARGE_TASK = 4 };

static char *bytes;
static int ran_on[TASKS];

static void create_tasks(void)
{
    for (int task = 0; task < TASKS; task++) {
        // Each has an input of its own, so under 20M they fit only one at a time.
        long size = task == LARGE_TASK ? LARGE : SMALL;
        char *input = bytes + task;
#pragma omp target device(TARGETDART_ANY) nowait map(to : input[0 : size])                         \
    map(from : ran_on[task : 1])
        ran_on[task] = input[0] + launcher_rank();
    }
    for (int task = 0; task < TASKS; task++) {
        while (task != LARGE_TASK && __atomic_load_n(&ran_on[task], __ATOMIC_RELAXED) == 0) {
            usleep(1000);
        }
    }
}

static void leave_room_for(long size)
{
    char pages[32] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    EXPECT(file != NULL && fgets(pages, sizeof pages, file) != NULL);
    fclose(file);
    rlim_t limit = atol(pages) * getpagesize() + size;
    EXPECT(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}) == 0);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (launcher_rank() == 0) {
        bytes = calloc(LARGE + TASKS, 1);
        memset(bytes, 100, TASKS);
    } else if (argc > 1) {
        leave_room_for(LARGE * 3L / 4);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    run_tempted(create_tasks);
    for (int task = 0; launcher_rank() == 0 && task < TASKS; task++) {
        EXPECT(ran_on[task] == (task == LARGE_TASK ? 100 : 101));
    }
    return MPI_Finalize();
}
