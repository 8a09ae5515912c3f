// What a firstprivate object owns lasts until its region is done, and is then released.
// RUN: %td-cxx -Wno-openmp-mapping %s -o %t && %alone %t | FileCheck %s
// CHECK: sum 6, 0 objects left
#include "check.h"

static int values[8], alive;

// Each copy owns the next value. It carries addresses, since a kernel cannot name these variables.
struct Owner {
    int *value, *living;
    Owner(int start) : value(values), living(&alive)
    {
        *value = start;
        __atomic_fetch_add(living, 1, __ATOMIC_RELAXED);
    }
    Owner(const Owner &other) : value(other.value + 1), living(other.living)
    {
        *value = *other.value;
        __atomic_fetch_add(living, 1, __ATOMIC_RELAXED);
    }
    ~Owner()
    {
        *value = 0;
        __atomic_fetch_sub(living, 1, __ATOMIC_RELAXED);
    }
};

int main()
{
    int state = 0, sum = 1;
    occupy_cpu(&state);
    {
        Owner owner = 5;
#pragma omp target device(TARGETDART_ANY) nowait firstprivate(owner) map(tofrom : sum)
        sum += *owner.value;
    }
    release_cpu(&state);
    printf("sum %d, %d objects left\n", sum, alive);
}
