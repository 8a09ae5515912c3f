// Tasks that attach their own data to one resident struct do not see each other's pointer.
// RUN: %td-cc %s -o %t && env OMP_NUM_THREADS=4 %alone %t | FileCheck %s
// CHECK: finished
#include "check.h"

enum { TASKS = 16 };

int main(void)
{
    struct {
        int *values;
    } holder = {NULL};
    int values[TASKS], seen[TASKS];
#pragma omp target enter data device(TARGETDART_CPU) map(to : holder)
    for (int task = 0; task < TASKS; task++) {
        values[task] = task;
        holder.values = &values[task];
#pragma omp target device(TARGETDART_CPU) map(to : holder.values[0 : 1])                           \
    map(from : seen[task : 1]) nowait
        {
            usleep(2000);
            seen[task] = holder.values[0];
        }
    }
#pragma omp taskwait
#pragma omp target exit data device(TARGETDART_CPU) map(release : holder)
    for (int task = 0; task < TASKS; task++) {
        EXPECT(seen[task] == task);
    }
    puts("finished");
}
