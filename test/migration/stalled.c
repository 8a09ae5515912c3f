// A task of unknown length does not wait without end behind another, although the only free rank
// has seemed slow.
// RUN: %td-cc %s -o %t
// RUN: env OMP_NUM_THREADS=1 TD_LEND_CORES=0 %mpirun -n 2 %t
#include "check.h"

static void sleep_longer_elsewhere(void)
{
    int home = getpid();
    for (int task = 0; task < 4; task++) {
#pragma omp target device(TARGETDART_ANY) nowait
        usleep(getpid() == home ? 1000 : 30000);
    }
}

static void follow_with_new_kernel(void)
{
    int process = getpid();
#pragma omp taskgroup
    sleep_longer_elsewhere();
#pragma omp taskgroup
    {
#pragma omp target device(TARGETDART_ANY) nowait map(from : process)
        process = getpid();
    }
    EXPECT(process != getpid());
}

int main(void)
{
    for (int round = 0; round < 3 && launcher_rank() == 0; round++) {
#pragma omp taskgroup
        sleep_longer_elsewhere();
    }
    run_elsewhere(follow_with_new_kernel);
}
