// A job ends as it would without lent cores: if a slice on one exits, or its owner is killed. The
// child of a rank that lends takes no part.
// RUN: %td-cc %s -o %t
// RUN: not %two-ranks %t exit 2>&1 | FileCheck %s --check-prefix=EXIT
// RUN: not %two-ranks %t kill
// RUN: %two-ranks %t fork
#include "Inputs/pair.h"

#include <signal.h>
#include <sys/wait.h>

static void exit_on(int cpu)
{
    // EXIT: rank 0: error: {{.*}}endings.c:[[#@LINE+1]]: the target region called exit(3)
#pragma omp target teams distribute
    for (int i = 0; i < 100; i++) {
        if (sched_getcpu() == cpu) {
            exit(3);
        }
        pause();
    }
}

static void run_child(void)
{
    int status = 1;
    pid_t child = fork();
    if (child == 0) {
        exit(0);
    }
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

int main(int argc, char **argv)
{
    pair_t pair = meet();
    if (pair.rank == 0) {
        borrow(pair.cpus[1]);
    }
    if (argc > 1 && strcmp(argv[1], "fork") == 0) {
        run_child();
        if (pair.rank == 0) {
            borrow(pair.cpus[1]);
        }
    } else if (pair.rank == 0) {
        if (strcmp(argv[1], "kill") == 0) {
            kill(pair.processes[1], SIGKILL);
            try_to_borrow(pair.cpus[1]);
        } else {
            exit_on(pair.cpus[1]);
        }
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
