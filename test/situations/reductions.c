// `teams` reductions with `nowait`, and `in_reduction` beside host tasks, in teams of any size.
// RUN: %td-cc %s -o %t
// RUN: env OMP_NUM_THREADS=3 %mpirun -n 2 %t 2>&1 | FileCheck %s --implicit-check-not=arning
// RUN: env TD_EMULATE_ACCELERATORS=2 TD_POLICY=scatter %mpirun -n 2 %t stay | FileCheck %s
// CHECK: all sums are right
#include "check.h"

enum { TASKS = 12, LENGTH = 100, SUM = LENGTH * (LENGTH - 1) / 2 };

static int last_rank[TASKS];

static void reduce_apart(void)
{
    int sums[TASKS][2] = {0};
#pragma omp taskgroup
    for (int task = 0; task < TASKS; task++) {
        int *sum = sums[task], *rank = &last_rank[task], length = task == 0 ? 1 : LENGTH;
#pragma omp target teams distribute parallel for device(TARGETDART_ANY)                            \
    nowait reduction(+ : sum[0 : 2]) map(tofrom : sum[0 : 2]) map(from : rank[0 : 1])
        for (int i = 0; i < length; i++) {
            sum[0] += i;
            sum[1] += task;
            if (i == 0) {
                *rank = launcher_rank();
            }
        }
    }
    for (int task = 1; task < TASKS; task++) {
        EXPECT(sums[task][0] == SUM && sums[task][1] == task * LENGTH);
    }
}

static void reduce_together(void)
{
    int sum = 0;
    for (int task = 0; task < TASKS; task++) {
#pragma omp target teams distribute device(TARGETDART_ANY) reduction(+ : sum) nowait
        for (int i = 0; i < LENGTH; i++) {
            sum += i;
        }
    }
#pragma omp taskwait
    EXPECT(sum == TASKS * SUM);
}

// Slowly, so that two at once would lose one.
static void add(int *sum, int value)
{
    int before = *(volatile int *)sum;
    usleep(200);
    *sum = before + value;
}

static void reduce_with_host_tasks(void)
{
    int sum = 0;
#pragma omp taskgroup task_reduction(+ : sum)
    for (int task = 0; task < TASKS; task++) {
#pragma omp target device(TARGETDART_ANY) in_reduction(+ : sum) nowait
        add(&sum, 1);
#pragma omp task in_reduction(+ : sum)
        {
#pragma omp target device(TARGETDART_ANY) in_reduction(+ : sum) nowait
            add(&sum, 100);
            add(&sum, 10000);
#pragma omp taskwait
        }
    }
    EXPECT(sum == TASKS * 10101);
}

static void reduce_in_team(int threads)
{
    int sum = 0;
#pragma omp parallel num_threads(threads) reduction(task, + : sum)
    for (int task = 0; task < TASKS; task++) {
#pragma omp target device(TARGETDART_ANY) in_reduction(+ : sum) nowait
        add(&sum, 1);
        add(&sum, 100);
    }
    EXPECT(sum == threads * TASKS * 101);
}

int main(int argc, char **argv)
{
    (void)argv;
    if (launcher_rank() != 0) {
        return 0;
    }
    if (argc == 1) {
        run_elsewhere(reduce_apart);
        EXPECT(last_rank[0] == 1 && last_rank[TASKS - 1] == 1);
    }
    reduce_with_host_tasks();
    for (int threads = 3; threads > 0; threads--) {
#pragma omp parallel num_threads(threads)
        {
#pragma omp single
            {
                reduce_apart();
                reduce_together();
                reduce_with_host_tasks();
            }
#pragma omp barrier
        }
        reduce_in_team(threads);
    }
    puts("all sums are right");
}
