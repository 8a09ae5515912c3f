// Neither side of a loan waits for the other while that is frozen.
// RUN: %td-cc %s -o %t && %two-ranks %t
#include "Inputs/pair.h"

#include "../faults/Inputs/freezing.h"

#include <pthread.h>

static int state; /* 1 once a slice is on the lent core, 2 when it may end */

static void run_held_kernel(int cpu)
{
    long flag = (long)&state;
    int visits = 0;
#pragma omp target teams distribute parallel for map(visits)
    for (int i = 0; i < 1000; i++) {
        if (i == 999 && sched_getcpu() == cpu) {
            set_flag(flag, 1);
        }
        if (i == 0 || i == 999) {
            await_flag(flag, 2);
        }
#pragma omp atomic
        visits++;
    }
    EXPECT(visits == 1000);
}

static void *freeze(void *process)
{
    await_flag((long)&state, 1);
    kill(*(int *)process, SIGSTOP);
    if (*(int *)process != getpid()) {
        await_freeze(*(int *)process);
    }
    set_flag((long)&state, 2);
    return NULL;
}

static void freeze_in_kernel(const pair_t *pair, int rank)
{
    pthread_t thread;
    state = 0;
    pthread_create(&thread, NULL, freeze, (void *)&pair->processes[rank]);
    run_held_kernel(pair->cpus[1]);
    pthread_join(thread, NULL);
}

int main(void)
{
    pair_t pair = meet();
    if (pair.rank == 0) {
        freeze_in_kernel(&pair, 1);
        try_to_borrow(pair.cpus[1]);
        kill(pair.processes[1], SIGCONT);
        tell(1);
        freeze_in_kernel(&pair, 0);
        borrow(pair.cpus[1]);
    } else {
        hear(0);
        /* It is idle enough to lend, and then runs a kernel of its own. */
        while (!is_frozen(pair.processes[0])) {
            usleep(20000);
        }
        EXPECT(try_to_borrow(pair.cpus[0]) == 0);
        kill(pair.processes[0], SIGCONT);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
