// Regions that are cancelled before they start do not hold up their taskgroup, and those that
// have started still finish before a cancelled team ends.
// Archer does not see how a task that is discarded reaches its thread.
// UNSUPPORTED: tsan
// RUN: %td-cc %s -o %t && env OMP_CANCELLATION=true %alone %t | FileCheck %s
// CHECK: value 0, finished 6
#include "check.h"

static int finish_in_cancelled_team(int threads)
{
    int finished = 0;
#pragma omp parallel num_threads(threads)
    {
        if (omp_get_thread_num() == 0) {
            for (int task = 0; task < 2; task++) {
#pragma omp target device(TARGETDART_ANY) map(tofrom : finished) nowait
                finished += 1 + usleep(20000);
            }
#pragma omp cancel parallel
        }
#pragma omp barrier
    }
    return finished;
}

// Nappers are skipped too, with tasks that follow regions still queued.
static void cancel_before_dependents(void)
{
    for (int round = 0; round < 20; round++) {
        int value = 0;
#pragma omp parallel num_threads(2 + round % 2)
        {
            if (omp_get_thread_num() == 0) {
                for (int task = 0; task < 10; task++) {
#pragma omp target device(TARGETDART_ANY) map(value) nowait depend(inout : value)
                    value++;
#pragma omp task depend(in : value)
                    EXPECT(value > 0);
                }
#pragma omp cancel parallel
            }
#pragma omp barrier
        }
        int seen = value;
        usleep(1000);
        EXPECT(value == seen && value >= 1);
    }
}

int main(void)
{
    int value = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp taskgroup
    {
#pragma omp task depend(out : value)
        {
#pragma omp cancel taskgroup
        }
#pragma omp target device(TARGETDART_ANY) map(tofrom : value) nowait depend(inout : value)
        value = 1;
    }
    int finished = 0;
    for (int threads = 1; threads <= 3; threads++) {
        finished += finish_in_cancelled_team(threads);
    }
    cancel_before_dependents();
    printf("value %d, finished %d\n", value, finished);
}
