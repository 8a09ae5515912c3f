// Memory stays flat while one thread creates ten million tasks faster than they run and waits only
// at the end. So it does for a chain of dependent tasks.
// RUN: %td-cc %s -o %t
// RUN: %alone %t | FileCheck %s
// CHECK: 10000000 independent tasks ran
// CHECK: 500000 dependent tasks ran
#include "check.h"

#include <sys/resource.h>

// Queueing a tenth of the independent tasks, or all dependent ones, takes several times as much.
enum { MOST_KIB = 160 << 10, SLOW_TASKS = 200 };

static long ran;

static long peak_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

// The first tasks give the creator a lead of seconds.
static void run(long counter, long task)
{
    if (task < SLOW_TASKS) {
        usleep(10000);
    }
    __atomic_fetch_add((long *)counter, 1, __ATOMIC_RELAXED);
}

int main(void)
{
    long counter = (long)&ran, before = peak_kib();
    for (long task = 0; task < 10000000; task++) {
#pragma omp target device(TARGETDART_CPU) nowait
        run(counter, task);
    }
#pragma omp taskwait
    printf("%ld independent tasks ran, in %ld KiB\n", ran, peak_kib() - before);
    ran = 0;
    for (long task = 0; task < 500000; task++) {
#pragma omp target device(TARGETDART_CPU) nowait depend(inout : ran)
        run(counter, task);
    }
#pragma omp taskwait
    printf("%ld dependent tasks ran, in %ld KiB\n", ran, peak_kib() - before);
    EXPECT(peak_kib() - before < MOST_KIB);
}
