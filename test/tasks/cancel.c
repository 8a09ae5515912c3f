// Regions that are cancelled before they start do not hold up their taskgroup.
// RUN: %td-cc %s -o %t && env OMP_CANCELLATION=true %alone %t | FileCheck %s
// CHECK: value 0
#include "check.h"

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
    printf("value %d\n", value);
}
