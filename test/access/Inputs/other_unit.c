/* What units.c calls. */
#include "other_unit.h"

#pragma omp declare target
int calls, pointed_at, *pointer = &pointed_at;
static volatile int namesake;

void scale(double *to, const double *from)
{
    *to = 2 * *from;
}

double *second_of(const pair_t *pair)
{
    return pair->second;
}

void apply(void (*action)(double *), double *a, int depth)
{
    calls = 1;
    namesake = depth > 0;
    if (depth > 0) {
        come_back(a, depth - 1);
    }
    action(a);
}

void replaceable(double *a)
{
    *a = 0;
}
#pragma omp end declare target

void other_caller(double *a)
{
    shared_kernel(a);
}
