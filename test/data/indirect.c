// A pointer to a `declare target indirect` function becomes a pointer to the device's version.
// RUN: %td-cc -fopenmp-version=51 %s -o %t
// RUN: env TD_POLICY=scatter %mpirun -n 2 %t
// RUN: env TD_EMULATE_ACCELERATORS=1 %alone %t
#include "check.h"

int offset = 1;
#pragma omp declare target(offset)

int shifted(int value)
{
    return value + offset;
}
#pragma omp declare target indirect to(shifted)

int main(void)
{
    int (*function)(int) = shifted, result = 0;
    offset = 100; // Only on the host.
#pragma omp target device(TARGETDART_ANY) map(from : result)
    result = function(4);
    EXPECT(result == 5);
}
