// Creating or awaiting regions does not run, or wait for, a host task that needs the thread's lock.
// RUN: %td-cc %s -o %t && %alone %t | FileCheck %s
// CHECK: no deadlock
#include "check.h"

static void taskgroup_beside_blocked_task(void)
{
    int stage = 0;
    long flag = (long)&stage;
#pragma omp parallel num_threads(3)
    if (omp_get_thread_num() == 0) {
#pragma omp taskgroup
        {
#pragma omp target device(TARGETDART_CPU) nowait
            await_flag(flag, 2);
            set_flag(flag, 1);
        }
        set_flag(flag, 3);
    } else if (omp_get_thread_num() == 1) {
        await_flag(flag, 1);
        usleep(20000); // The third thread is likely to be asleep by now.
#pragma omp task
        {
            set_flag(flag, 2);
            await_flag(flag, 3);
        }
        await_flag(flag, 2);
    }
}

static void region_inside_critical(void)
{
    int first = 0, second = 0, sum = 0;
#pragma omp parallel num_threads(1)
    {
#pragma omp target device(TARGETDART_ANY) map(from : first) nowait depend(out : first)
        first = 1;
#pragma omp task depend(in : first)
#pragma omp critical
        sum += first;
#pragma omp task
#pragma omp critical
        {
            usleep(20000);
#pragma omp target device(TARGETDART_ANY) map(from : second) nowait
            second = 2;
#pragma omp taskwait
        }
    }
    EXPECT(sum == 1 && second == 2);
}

static void creation_runs_no_task(int threads)
{
    int first = 0, second = 0, sum = 0, is_over = 0;
#pragma omp parallel num_threads(threads)
    if (omp_get_thread_num() == 0) {
#pragma omp target device(TARGETDART_ANY) map(from : first) nowait depend(out : first)
        first = 1;
#pragma omp task depend(in : first)
#pragma omp critical
        sum += first;
#pragma omp critical
        {
            usleep(20000);
#pragma omp target device(TARGETDART_ANY) map(from : second) nowait
            second = 2 + usleep(20000);
        }
        set_flag((long)&is_over, 1);
    } else {
        await_flag((long)&is_over, 1);
    }
    EXPECT(sum == 1 && second == 2);
}

static void first_region_meets_full_queue(void)
{
    int value = 0, count = 0, is_over = 0;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        for (int task = 0; task < 1000; task++) {
#pragma omp task
#pragma omp critical
            count++;
        }
#pragma omp critical
#pragma omp target device(TARGETDART_ANY) map(from : value) nowait
        value = 1 + usleep(20000);
        set_flag((long)&is_over, 1);
    } else {
        await_flag((long)&is_over, 1);
    }
    EXPECT(value == 1 && count == 1000);
}

int main(void)
{
    taskgroup_beside_blocked_task();
    region_inside_critical();
    creation_runs_no_task(1);
    creation_runs_no_task(2);
    first_region_meets_full_queue();
    puts("no deadlock");
}
