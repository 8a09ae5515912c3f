// Memory stays flat while one thread creates ten million tasks faster than they run and waits only
// at the end. So it does for a chain of dependent tasks.
// A sanitizer holds on to freed memory.
// UNSUPPORTED: sanitizer
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 %alone %t 2>&1 | FileCheck %s
// CHECK: created=10300000 run=10300000
#include "check.h"

#include <sys/resource.h>

// They take 20 and 120 MiB, and twice that after a stall of the machine. Queueing all would take
// 3000 and 500.
enum { MOST_KIB = 100 << 10, MOST_DEPENDENT_KIB = 320 << 10, SLOW_TASKS = 200 };

static long peak_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

// The first tasks give the creator a lead of seconds.
static void run(int task)
{
    if (task < SLOW_TASKS) {
        usleep(10000);
    }
}

int main(void)
{
    long before = peak_kib();
    for (int task = 0; task < 10000000; task++) {
#pragma omp target device(TARGETDART_CPU) nowait
        run(task);
    }
#pragma omp taskwait
    EXPECT(peak_kib() - before < MOST_KIB);
    for (int task = 0; task < 300000; task++) {
#pragma omp target device(TARGETDART_CPU) nowait depend(inout : before)
        run(task);
    }
#pragma omp taskwait
    EXPECT(peak_kib() - before < MOST_DEPENDENT_KIB);
}
