// Regions run after each kind of pause, whether or not an executor has run one before it.
// RUN: %td-cc %s -o %t
// RUN: %alone %t | FileCheck %s
// CHECK: sum=18
#include "check.h"

#include <stdbool.h>

static int sum;

static void add(bool is_deferred)
{
#pragma omp target parallel for device(TARGETDART_ANY) map(sum) reduction(+ : sum)
    for (int i = 0; i < 2; i++) {
        sum++;
    }
    if (is_deferred) {
#pragma omp target parallel for device(TARGETDART_ANY) map(sum) reduction(+ : sum) nowait
        for (int i = 0; i < 2; i++) {
            sum++;
        }
#pragma omp taskwait
    }
}

int main(void)
{
    add(false);
    EXPECT(omp_pause_resource(omp_pause_hard, omp_get_initial_device()) == 0);
    add(true);
    EXPECT(omp_pause_resource(omp_pause_hard, omp_get_initial_device()) == 0);
    add(true);
    EXPECT(omp_pause_resource_all(omp_pause_hard) == 0);
    add(true);
    EXPECT(omp_pause_resource_all(omp_pause_soft) == 0);
    add(true);
    printf("sum=%d\n", sum);
}
