// A pointer that was once attached may later be given a device address, which keeps its tasks here.
// RUN: %td-cc %s -o %t && env TD_POLICY=scatter %mpirun -n 2 %t
// RUN: env TD_POLICY=scatter TD_EMULATE_ACCELERATORS=2 %mpirun -n 2 %t
// RUN: %td-cc -DDEVICE=0 %s -o %t && %alone %t
#include "check.h"

#ifndef DEVICE
#define DEVICE TARGETDART_ANY
#endif

#pragma omp begin declare target
int *cells;
#pragma omp end declare target

int main(void)
{
    int value = 1;
    cells = &value;
#pragma omp target data device(DEVICE) map(tofrom : cells[ : 1])
#pragma omp target device(DEVICE)
    cells[0]++;
    EXPECT(value == 2);

    int host = omp_get_initial_device(), *memory = omp_target_alloc(sizeof value, DEVICE);
#pragma omp target device(DEVICE) is_device_ptr(memory)
    {
        cells = memory;
        memory[0] = 10;
    }
#pragma omp target device(DEVICE)
    cells[0]++;
    omp_target_memcpy(&value, memory, sizeof value, 0, 0, host, DEVICE);
    omp_target_free(memory, DEVICE);
    EXPECT(value == 11);
}
