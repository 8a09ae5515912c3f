// Any thread creates tasks: those of a team, of nested teams, and plain POSIX threads.
// RUN: %td-cc %s -o %t
// RUN: %mpirun -n 2 %t | FileCheck %s
// RUN: env TD_POLICY=scatter TD_EMULATE_ACCELERATORS=1 %mpirun -n 2 %t | FileCheck %s
// CHECK-COUNT-2: all threads got their results
#include "check.h"

#include <pthread.h>

static void *create_and_wait(void *unused)
{
    for (int round = 0; round < 200; round++) {
        int values[3];
        for (int *value = values; value < values + 3; value++) {
#pragma omp target device(TARGETDART_ANY) map(from : value[0 : 1]) nowait
            *value = round;
        }
#pragma omp taskwait
        EXPECT(values[0] == round && values[1] == round && values[2] == round);
    }
    return unused;
}

int main(void)
{
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) {
        pthread_create(&threads[i], NULL, create_and_wait, NULL);
    }
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(3)
    {
        create_and_wait(NULL);
#pragma omp parallel num_threads(2)
        create_and_wait(NULL);
    }
    for (int i = 0; i < 3; i++) {
        pthread_join(threads[i], NULL);
    }
    puts("all threads got their results");
}
