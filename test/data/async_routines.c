// The omp_target_*_async routines are tasks, which their depend objects order among regions.
// RUN: %td-cc %s -o %t && %alone %t
// RUN: env TD_EMULATE_ACCELERATORS=1 %alone %t
// RUN: %alone %t exit | FileCheck %s
// CHECK: copied 7
// The same checks hold on a device of stock LLVM, and when that number stands for ours:
// RUN: %td-cc -DDEVICE=0 %s -o %t && %alone %t && env TD_DEFAULT_DEVICE=any %alone %t
#include "check.h"

#ifndef DEVICE
#define DEVICE TARGETDART_ANY
#endif

enum { SIDE = 4, COUNT = SIDE * SIDE, SIZE = COUNT * sizeof(int) };

static void chain(int rounds)
{
    int host = omp_get_initial_device(), *memory = omp_target_alloc(SIZE, DEVICE);
    int in[COUNT] = {0, 5}, out[COUNT] = {0}, corner[2][2] = {0};
    omp_depend_t order[2];
#pragma omp depobj(order[0]) depend(in : in)
#pragma omp depobj(order[1]) depend(inout : memory[0])
    EXPECT(omp_target_memset_async(memory, 0, SIZE, DEVICE, 2, order) == memory);
    EXPECT(omp_target_memcpy_async(memory, in, sizeof(int), SIZE - sizeof(int), sizeof(int), DEVICE,
                                   host, 2, order) == 0);
    for (int round = 0; round < rounds; round++) {
#pragma omp target device(DEVICE) is_device_ptr(memory) depend(inout : memory[0]) nowait
        {
            usleep(round == 0 ? 20000 : 0);
            memory[COUNT - 1]++;
        }
        EXPECT(omp_target_memcpy_async(out, memory, SIZE, 0, 0, host, DEVICE, 2, order) == 0);
    }
    size_t volume[] = {2, 2}, zero[] = {0, 0}, extents[] = {SIDE, SIDE};
    EXPECT(omp_target_memcpy_rect_async(corner, memory, sizeof(int), 2, volume, zero, volume,
                                        volume, extents, host, DEVICE, 1, &order[1]) == 0);
    if (DEVICE != 0) {
        volume[0] = 0; // LLVM would still read it.
    }
#pragma omp taskwait
    EXPECT(out[0] == 0 && out[COUNT - 1] == 5 + rounds && corner[1][1] == 5 + rounds);

    EXPECT(omp_target_memcpy_async(in, memory, SIZE, 0, 0, host, DEVICE, 0, NULL) == 0);
#pragma omp taskwait
    EXPECT(in[COUNT - 1] == 5 + rounds);
    EXPECT(omp_target_memcpy_async(NULL, memory, SIZE, 0, 0, host, DEVICE, 0, NULL) != 0);
    EXPECT(omp_target_memcpy_rect_async(NULL, NULL, 0, 0, NULL, NULL, NULL, NULL, NULL, host,
                                        DEVICE, 0, NULL) >= 3);
#pragma omp depobj(order[0]) destroy
#pragma omp depobj(order[1]) destroy
    omp_target_free(memory, DEVICE);
}

static int copied;

static void report(void)
{
    printf("copied %d\n", copied);
}

static void leave_pending(void)
{
    int *memory = omp_target_alloc(sizeof *memory, DEVICE);
    omp_depend_t order;
#pragma omp depobj(order) depend(inout : memory[0])
#pragma omp target device(DEVICE) is_device_ptr(memory) depend(out : memory[0]) nowait
    {
        usleep(20000);
        *memory = 7;
    }
    omp_target_memcpy_async(&copied, memory, sizeof copied, 0, 0, omp_get_initial_device(), DEVICE,
                            1, &order);
#pragma omp depobj(order) destroy
    atexit(report);
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1) {
        leave_pending();
        return 0;
    }
    chain(DEVICE != 0 ? 2000 : 2);
#pragma omp parallel num_threads(3)
    chain(20);
}
