/* A library with a kernel and a device variable. Other FACTORs give the same layout. */
#include "check.h"

#ifndef FACTOR
#define FACTOR 1
#endif

#pragma omp begin declare target
int factor = FACTOR;
#pragma omp end declare target

void scale(int device, int *result)
{
#pragma omp target device(device) map(tofrom : result[0 : 2]) nowait
    {
        usleep(200);
        result[0] *= omp_get_device_num() >= 0 ? factor : 0; // libomp asks the dynamic loader
        result[1] = launcher_rank();
    }
}

void set_factor(int device, int value)
{
    factor = value;
#pragma omp target update device(device) to(factor)
}
