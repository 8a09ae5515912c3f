// Tasks move between hosts over TCP, one of them behind a slow link, and all results are right.
// RUN: %td-cc %s -o %t
// RUN: env TD_POLICY=scatter %hosts{fast,fast,50mbit} -n 4 %t 2>&1 | FileCheck %s
// RUN: env TD_POLICY=scatter TD_SPECULATE=1 %hosts{fast,fast,50mbit} -n 3 %t 2>&1 | FileCheck %s
// RUN: %hosts{fast,fast,50mbit} -n 3 %t 2>&1 | FileCheck %s
// CHECK: ran on host2
// CHECK-NEXT: ran on host3
#include "check.h"

#include <mpi.h>

enum { TASKS = 12, COUNT = 20000 };

static int input[COUNT], sums[TASKS][COUNT], ran_on[TASKS];

static int own_host(void)
{
    char name[16] = "";
    gethostname(name, sizeof name - 1);
    return name[4] - '0';
}

// Odd tasks keep their data resident, and the first have so little that it travels in the record.
static void create_tasks(void)
{
    for (int task = 0; task < TASKS; task++) {
        int *own = sums[task], count = task < 4 ? 10 : COUNT;
#pragma omp target device(TARGETDART_ANY) nowait map(to : input) map(tofrom : own[0 : count])      \
    map(from : ran_on[task : 1])
        {
            usleep(20000);
            for (int i = 0; i < count; i++) {
                own[i] += input[i] + task;
            }
            ran_on[task] = own_host();
        }
    }
}

static void reach_all_hosts(void)
{
    int rounds = 0, has_run[4] = {0};
    for (int i = 0; i < COUNT; i++) {
        input[i] = i;
    }
    for (int task = 1; task < TASKS; task += 2) {
#pragma omp target enter data device(TARGETDART_ANY) map(to : sums[task][0 : COUNT])
    }
    for (; rounds < 2 || !has_run[2] || !has_run[3]; rounds++) {
        if (getenv("TD_POLICY") != NULL) {
            create_tasks();
#pragma omp taskwait
        } else {
            run_elsewhere(create_tasks);
        }
        for (int task = 0; task < TASKS; task++) {
            has_run[ran_on[task]] = 1;
        }
    }
    for (int task = 0; task < TASKS; task++) {
#pragma omp target exit data device(TARGETDART_ANY) map(from : sums[task][0 : COUNT]) if (task % 2)
        for (int i = 0; i < COUNT; i++) {
            EXPECT(sums[task][i] == (task >= 4 || i < 10 ? rounds * (i + task) : 0));
        }
    }
    puts("ran on host2\nran on host3");
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (launcher_rank() == 0) {
        EXPECT(own_host() == 1);
        reach_all_hosts();
    }
    return MPI_Finalize();
}
