// The tuner learns a real job's shape, and its settings reach the ranks.
// RUN: %td-cc %s -o %t
// RUN: env TD_EMULATE_ACCELERATORS=1 TD_POLICY=off TD_EXECUTOR_NPROCS=1 OMP_NUM_TEAMS=1 \
// RUN:     targetdart tune --budget 1h --repeats 2 --time-from threads -- %mpirun -n 2 %t 2>&1 \
// RUN:     | FileCheck %s
// CHECK: Ranks: 2. CPUs of a rank: [[#]]. Accelerators of a rank: 1.
// CHECK: export TD_EXECUTORS_PER_DEVICE=1
#include <dirent.h>
#include <stdio.h>

int main(void)
{
#pragma omp target device(TARGETDART_OFFLOAD_LOCAL)
    {
    }
    int threads = 0;
    DIR *folder = opendir("/proc/self/task");
    while (readdir(folder) != NULL) {
        threads++;
    }
    closedir(folder);
    printf("threads %d\n", threads);
}
