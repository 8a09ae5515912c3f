// Not even the first task goes over a link on which its data would outlast all the work.
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 %hosts{fast,5mbit} -n 2 %t 2>&1 | FileCheck %s
// CHECK: rank 0: created=40 run=40 sent=0
#include "check.h"

#include <string.h>

enum { TASKS = 20, SIZE = 16 << 20 };

int main(void)
{
    static char bytes[TASKS][SIZE];
    for (int task = 0; launcher_rank() == 0 && task < TASKS; task++) {
        char *own = bytes[task];
#pragma omp target device(TARGETDART_ANY) nowait map(from : own[0 : SIZE])
        {
            usleep(10000);
            memset(own, 1, SIZE);
        }
    }
#pragma omp taskwait
    for (int task = 0; launcher_rank() == 0 && task < TASKS; task++) {
        char *own = bytes[task];
#pragma omp target device(TARGETDART_ANY) nowait map(to : own[0 : SIZE])
        usleep(10000 * (memchr(own, 0, SIZE) == NULL));
    }
#pragma omp taskwait
}
