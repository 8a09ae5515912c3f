// `interop` waits for the regions that it depends on.
// RUN: %td-cc %s -o %t
// RUN: env TD_DEFAULT_DEVICE=any %alone %t | FileCheck %s
// CHECK: init=1 use=2 destroy=3
#include "check.h"

static int count;

static void count_slowly(void)
{
#pragma omp target nowait depend(inout : count) map(count)
    {
        usleep(20000);
        count++;
    }
}

int main(void)
{
    omp_interop_t object = omp_interop_none;
    count_slowly();
#pragma omp interop init(targetsync : object) depend(in : count)
    printf("init=%d ", count);
    count_slowly();
#pragma omp interop use(object) depend(in : count)
    printf("use=%d ", count);
    count_slowly();
#pragma omp interop destroy(object) depend(in : count)
    printf("destroy=%d\n", count);
}
