// A wait ends while regions that it does not cover are still running, and host tasks still run.
// RUN: %td-cc %s -o %t
// RUN: for threads in 1 3; do env TD_EMULATE_ACCELERATORS=1 %alone %t $threads | FileCheck %s || exit; done
// CHECK: finished
#include "check.h"

static void on_other_executor(int *value)
{
#pragma omp target device(TARGETDART_OFFLOAD) map(tofrom : value[0 : 1])                           \
    nowait depend(out : value[0])
    ++*value;
}

static void check(void)
{
    int state = 0, value = 0;
    // A host task that was queued first must not be hidden by the wait for the region.
    int opened = 0;
    long flag = (long)&opened;
#pragma omp task
    set_flag(flag, 1);
#pragma omp target device(TARGETDART_CPU) nowait
    await_flag(flag, 1);
#pragma omp taskwait

    occupy_cpu(&state);
#pragma omp taskgroup
    on_other_executor(&value);
    EXPECT(value == 1);

    on_other_executor(&value);
#pragma omp taskwait depend(in : value)
    EXPECT(value == 2);

#pragma omp task shared(value) if (0)
    {
        on_other_executor(&value);
#pragma omp taskwait
    }
    EXPECT(value == 3);
    release_cpu(&state);
}

int main(int argc, char **argv)
{
#pragma omp parallel num_threads(atoi(argv[argc - 1]))
#pragma omp single
    check();
    puts("finished");
}
