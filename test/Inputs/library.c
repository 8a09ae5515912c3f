/* A library with one kernel. Built with different FACTORs, its kernels lie at the same offset. */
#include "check.h"

#ifndef NAME
#define NAME scale
#define FACTOR 1
#endif

void NAME(int value, int *result)
{
#pragma omp target device(TARGETDART_ANY) map(from : result[0 : 2]) nowait
    {
        result[0] = FACTOR * value;
        result[1] = launcher_rank();
    }
}
