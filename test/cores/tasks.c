// Tasks run on a lent core in their own process, in preference to being copied. That includes those
// that could not move. An owner that needs its core has it back although the task goes on.
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 %two-ranks %t 2>&1 | sort | FileCheck %s
// RUN: %td-cc -DSHARED %s -o %t && %two-ranks %t
// CHECK: rank 0: created=11 run=11 sent=0
// CHECK: rank 0: sliced=0 slices=0 on_lent_cores=10
#ifdef SHARED
#pragma omp requires unified_shared_memory
#endif

#include "Inputs/pair.h"

enum { TASKS = 8 };

static void run_movable_tasks(const pair_t *pair)
{
    int cpus[TASKS], processes[TASKS];
#pragma omp taskgroup
    for (int t = 0; t < TASKS; t++) {
#pragma omp target map(from : cpus[t : 1], processes[t : 1]) nowait
        {
            cpus[t] = sched_getcpu();
            processes[t] = getpid();
            usleep(2000);
        }
    }
    for (int t = 0; t < TASKS; t++) {
        EXPECT(processes[t] == pair->processes[0]);
    }
    EXPECT(cpus[0] == pair->cpus[1]);
}

/* The task lasts until it has been moved to the given CPU. */
static void start_task(int *state, int cpu)
{
    long flag = (long)state;
#pragma omp target nowait
    {
        set_flag(flag, 1);
        await_flag(flag, 2);
        while (sched_getcpu() != cpu) {
            usleep(100);
        }
    }
    await_flag(flag, 1);
}

int main(void)
{
    pair_t pair = meet();
    if (pair.rank == 0) {
        int own = 0, sent_home = 0, lent_again = 0;
        usleep(20000);
        occupy_cpu(&own);
        run_movable_tasks(&pair);
#pragma omp taskgroup
        {
            start_task(&sent_home, pair.cpus[0]);
            tell(1);
            set_flag((long)&sent_home, 2);
        }
        tell(1);
#pragma omp taskgroup
        {
            start_task(&lent_again, pair.cpus[1]);
            set_flag((long)&lent_again, 2);
        }
        release_cpu(&own);
    } else {
        hear(0);
        for (int has_come = 0; !has_come;) { /* computes */
            MPI_Iprobe(0, 0, MPI_COMM_WORLD, &has_come, MPI_STATUS_IGNORE);
        }
        hear(0);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
