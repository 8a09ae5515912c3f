// A kernel that reads the environment stays if the program changes that.
// RUN: %td-cc %s -o %t && env TD_POLICY=scatter TD_SUMMARY=1 %mpirun -n 2 %t 2>&1 | FileCheck %s
// CHECK: rank 0: 20 tasks could not move: {{.*}}getenv
#include "check.h"

enum { TASKS = 20 };

int main(void)
{
    int seen[TASKS];
    if (launcher_rank() > 0) {
        return 0;
    }
    setenv("SET_BY_RANK_0", "7", 1);
    for (int task = 0; task < TASKS; task++) {
#pragma omp target device(TARGETDART_ANY) map(from : seen[task : 1]) nowait
        seen[task] = getenv("SET_BY_RANK_0") != NULL;
    }
#pragma omp taskwait
    for (int task = 0; task < TASKS; task++) {
        EXPECT(seen[task]);
    }
}
