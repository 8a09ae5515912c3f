// A pointer from the driver keeps its task on its GPU, also one that is another rank's. Resident
// data follows it there, directly if the driver allows.
// REQUIRES: cuda
// RUN: %td-cc --offload-arch=sm_90 %s -o %t
// RUN: %with-double DOUBLE_GPUS=3 %alone %t
// RUN: %with-double DOUBLE_GPUS=2 DOUBLE_PEERS=0 TD_POLICY=scatter %alone %t
// RUN: %with-double DOUBLE_GPUS=2 TD_POLICY=scatter %mpirun -n 2 %t
// RUN: %with-double DOUBLE_GPUS=2 TD_TRACE=%t.paje %mpirun -n 2 %t
// RUN: targetdart report %t.paje -o %t.html
#include "driver.h"

enum { REPEATS = 4, LENGTH = 100000 };

typedef struct {
    int *counter;
} holder_t;

static int resident[LENGTH];

static void use(int gpu, int *counter)
{
    holder_t holder = {counter};
    int numbers[4] = {-1, -1, -1, -1};
#pragma omp target device(TARGETDART_ANY) map(from : numbers[0 : 1]) is_device_ptr(counter)
    *counter = 1, resident[gpu]++, numbers[0] = place() == ON_CPU ? -1 : omp_get_device_num();
#pragma omp target device(TARGETDART_ANY) map(from : numbers[1 : 1]) nowait
    ++*counter, numbers[1] = omp_get_device_num();
#pragma omp taskwait
#pragma omp target device(TARGETDART_OFFLOAD) map(from : numbers[2 : 1]) map(to : holder)
    numbers[2] = ++*holder.counter;
#pragma omp target data device(TARGETDART_ANY) map(to : holder)
#pragma omp target device(TARGETDART_ANY) map(from : numbers[3 : 1])
    numbers[3] = ++*holder.counter;
    EXPECT_EQUAL(numbers[3], 4);
    EXPECT_EQUAL(numbers[0], gpu);
    EXPECT_EQUAL(numbers[1], gpu);
    EXPECT_EQUAL(numbers[2], 3);
    EXPECT_EQUAL(selected_gpu(), 0);
}

static void switch_gpus(int other)
{
    omp_interop_t object = omp_interop_none;
#pragma omp target data device(TARGETDART_DEVICE(0)) map(tofrom : resident)
    for (int i = 0; i < 4; i++) {
        select_gpu(i % 2 * other);
#pragma omp target device(TARGETDART_DEVICE(0))
        resident[LENGTH - 1]++;
        EXPECT_EQUAL(selected_gpu(), i % 2 * other);
    }
    EXPECT_EQUAL(resident[LENGTH - 1], 4);
#pragma omp interop init(targetsync : object) device(TARGETDART_DEVICE(0))
    CU(cuStreamSynchronize, omp_get_interop_ptr(object, omp_ipr_targetsync, &(int){0}));
#pragma omp interop destroy(object) device(TARGETDART_DEVICE(0))
}

int main(void)
{
    int count = gpu_count(), are_peers = 0;
    int *counters[count];
    for (int gpu = count - 1; gpu >= 0; gpu--) {
        select_gpu(gpu);
        CU(cuMemAlloc_v2, &counters[gpu], sizeof(int));
    }
#pragma omp target data device(TARGETDART_ANY) map(tofrom : resident)
    for (int i = 0; i < REPEATS * count; i++) {
        use(i % count, counters[i % count]);
    }
    for (int gpu = 0; gpu < count; gpu++) {
        EXPECT_EQUAL(resident[gpu], REPEATS);
    }
    switch_gpus(count - 1);
    if (accelerator() == ON_DOUBLE) {
        CU(cuDeviceCanAccessPeer, &are_peers, 0, 1);
        EXPECT_EQUAL(seen("direct") >= REPEATS * count - 1, are_peers);
        EXPECT_EQUAL(seen("indirect"), 0);
    }
}
