// In a program without MPI calls, a rank that skips its exit handlers does not cut the others
// short. A signal handler still ends its rank at once.
// RUN: %td-cc %s -o %t
// RUN: for how in _exit _Exit quick_exit; do \
// RUN:     env TD_POLICY=scatter %mpirun -n 2 %t $how | FileCheck %s || exit; \
// RUN: done
// CHECK: ran on rank 0
// RUN: %mpirun -n 2 %t handler >%t.out 2>&1 || test $? != 124
#include "check.h"

#include <signal.h>
#include <string.h>

static void leave(int signal)
{
    (void)signal;
    _exit(0);
}

int main(int argc, char **argv)
{
    const char *how = argv[argc - 1];
    if (strcmp(how, "handler") == 0) {
        signal(SIGTERM, leave);
        launcher_rank() == 0 ? raise(SIGTERM) : pause();
    } else if (launcher_rank() == 0) {
        strcmp(how, "_exit") == 0 ? _exit(0) : strcmp(how, "_Exit") == 0 ? _Exit(0) : quick_exit(0);
    }
    usleep(200000); // for the launcher to notice
    int rank = -1;
#pragma omp target device(TARGETDART_ANY) map(from : rank)
    rank = launcher_rank();
    printf("ran on rank %d\n", rank);
}
