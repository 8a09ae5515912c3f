// Resident data, device variables and omp_target_alloc live in the accelerator's own memory.
// RUN: %td-cc %s -o %t
// RUN: env TD_EMULATE_ACCELERATORS=1 %alone %t
// RUN: env TD_EMULATE_ACCELERATORS=2 %mpirun -n 2 %t
#include "gpu.h"

enum { N = 3 * MIB / 2, STEPS = 5 };

int increment;
#pragma omp declare target(increment)

/* The data follows an ANY task that the CPU takes. */
static void check_mapped(int device, int *values)
{
    int where[STEPS] = {NOWHERE};
    for (int i = 0; i < N; i++) {
        values[i] = i;
    }
    increment = device;
#pragma omp target update device(device) to(increment)
    increment = 0;
#pragma omp target enter data device(device) map(to : values[0 : N])
    for (int step = 0; step < STEPS; step++) {
#pragma omp target teams distribute parallel for device(device) nowait depend(inout : values[0])   \
    map(tofrom : values[0 : N]) map(from : where[step : 1])
        for (int i = 0; i < N; i++) {
            values[i] += increment;
            if (i == 0) {
                where[step] = place();
            }
        }
    }
#pragma omp taskwait
    for (int step = 0; step < STEPS; step++) {
        EXPECT(where[step] == accelerator() || (device == TARGETDART_ANY && where[step] == ON_CPU));
    }
#pragma omp target update device(device) from(values[1 : 1])
    EXPECT(values[0] == 0 && values[1] == 1 + STEPS * device && values[2] == 2);
#pragma omp target exit data device(device) map(from : values[0 : N])
    for (int i = 0; i < N; i++) {
        EXPECT(values[i] == i + STEPS * device);
    }
}

static void check_allocated(int device, int *values)
{
    size_t size = N * sizeof *values;
    int *memory = omp_target_alloc(size, device), host = omp_get_initial_device(), where = NOWHERE;
    EXPECT(memory != NULL);
    for (int i = 0; i < N; i++) {
        values[i] = i;
    }
    EXPECT(omp_target_memcpy(memory, values, size, 0, 0, device, host) == 0);
#pragma omp target teams distribute parallel for device(device) is_device_ptr(memory)              \
    map(from : where)
    for (int i = 0; i < N; i++) {
        memory[i] *= 3;
        if (i == 0) {
            where = place();
        }
    }
    EXPECT(where == accelerator());
    EXPECT(omp_target_memcpy(values, memory, size, 0, 0, host, device) == 0);
    omp_target_free(memory, device);
    for (int i = 0; i < N; i++) {
        EXPECT(values[i] == 3 * i);
    }
}

int main(void)
{
    const int devices[] = {TARGETDART_OFFLOAD, TARGETDART_ANY, TARGETDART_DEVICE(0)};
    int *values = allocate(N * sizeof *values);
    for (size_t i = 0; i < sizeof devices / sizeof *devices; i++) {
        check_mapped(devices[i], values);
        check_allocated(devices[i], values);
    }
    free(values);
}
