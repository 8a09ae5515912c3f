// Pending tasks finish before the process ends. A rank that fails ends the job.
// RUN: %td-cc %s -o %t
// RUN: %alone %t return | FileCheck %s
// RUN: %mpirun -n 2 %t return | FileCheck %s
// RUN: %mpirun -n 2 %t exit | FileCheck %s
// CHECK-COUNT-20: task ran
// RUN: %alone %t kernel && exit 1 || test $? = 7
// RUN: %mpirun -n 2 %t abort && exit 1 || test $? != 124
#include "check.h"

#include <string.h>

int main(int argc, char **argv)
{
    const char *how = argv[argc - 1];
    int exits_in_kernel = strcmp(how, "kernel") == 0;
    for (int task = 0; launcher_rank() == 0 && task < 20; task++) {
#pragma omp target device(TARGETDART_ANY) nowait
        {
            usleep(2000);
            if (exits_in_kernel) {
                exit(7);
            }
            puts("task ran");
        }
    }
    if (exits_in_kernel) {
#pragma omp taskwait
    }
    if (strcmp(how, "exit") == 0) {
        exit(0);
    }
    if (strcmp(how, "abort") == 0 && launcher_rank() == 1) {
        _exit(3);
    }
}
