// Tasks and their data go through LLVM's CUDA sub-plugin to the test double of the driver.
// REQUIRES: cuda
// RUN: %td-cc --offload-arch=sm_90 %s -o %t
// Releases of LLVM after 19 pin a buffer of their own.
// DEFINE: %{run} = %with-double TD_EXECUTORS_PER_DEVICE=1 DOUBLE_LOG=1
// DEFINE: %{check} = 2>&1 | FileCheck %s --implicit-check-not=warning --implicit-check-not=error

// RUN: %{run} DOUBLE_GPUS=3 %alone %t devices 3 %{check} --check-prefix=DEVICES
// DEVICES: device 0 launches __omp_offloading_{{.*}}_visit_l
// DEVICES: DEVICE(0) is the driver's 0
// DEVICES: DEVICE(1) is the driver's 1
// DEVICES: DEVICE(2) is the driver's 2
// DEVICES: OFFLOAD is the driver's {{[012]}}
// DEVICES-NOT: launches
// DEVICES: CPU is the driver's -1

// RUN: %{run} DOUBLE_GPUS=4 %mpirun -n 2 %t devices 2 %{check} --check-prefix=FEWER
// FEWER-DAG: rank 0: DEVICE(0) is the driver's 0
// FEWER-DAG: rank 0: DEVICE(1) is the driver's 1
// FEWER-DAG: rank 1: DEVICE(0) is the driver's 2
// FEWER-DAG: rank 1: DEVICE(1) is the driver's 3

// RUN: %{run} DOUBLE_GPUS=2 %mpirun -n 3 %t devices 1 %{check} --check-prefix=MORE
// MORE-DAG: DEVICE(0) is the driver's 0
// MORE-DAG: DEVICE(0) is the driver's 0
// MORE-DAG: DEVICE(0) is the driver's 1

// A rank that sees no device hands its tasks to one that does.
// RUN: %{run} %mpirun -n 1 %t devices 0 : -n 1 env DOUBLE_GPUS=1 %t devices 0 \
// RUN:     %{check} --check-prefix=REMOTE
// REMOTE: rank 0: OFFLOAD is the driver's 0

// RUN: %{run} DOUBLE_GPUS=1 OMP_NUM_TEAMS=5 %alone %t devices 1 %{check} --check-prefix=TEAMS
// TEAMS: launches {{.*}} teams=5

// Emulated accelerators replace those of the driver.
// RUN: %{run} DOUBLE_GPUS=1 TD_EMULATE_ACCELERATORS=1 %alone %t devices 1 %{check} \
// RUN:     --check-prefix=EMULATED --implicit-check-not=launches
// EMULATED: DEVICE(0) is the driver's -1

// Three tasks need one allocation on the device and one pinned buffer.
// RUN: %{run} DOUBLE_GPUS=1 %alone %t pageable 3 %{check} --check-prefix=PAGEABLE \
// RUN:     --implicit-check-not=allocates %if llvm-19 %{ --implicit-check-not=pins %} --implicit-check-not=pageable
// PAGEABLE: allocates 5124 KiB
// PAGEABLE: pins 4096 KiB
// PAGEABLE-COUNT-3: copies in 1280 KiB pinned
// PAGEABLE: launches
// PAGEABLE-COUNT-3: copies out 1280 KiB pinned
// PAGEABLE-COUNT-2: launches

// RUN: %{run} DOUBLE_GPUS=1 %alone %t pinned 1 %{check} --check-prefix=PINNED \
// RUN:     %if llvm-19 %{ --implicit-check-not=pins %}
// PINNED: pins 512{{[01]}} KiB
// PINNED: copies in 5120 KiB pinned
// PINNED: launches
// PINNED-NEXT: copies out 5120 KiB pinned
// PINNED-NEXT: unpins 512{{[01]}} KiB

// The system may refuse to pin memory.
// RUN: %{run} DOUBLE_GPUS=1 DOUBLE_FAIL=cuMemHostAlloc %alone %t pageable 3 2>&1 \
// RUN:     | FileCheck %s --check-prefix=UNPINNED
// UNPINNED: copies in 5120 KiB pageable
// UNPINNED-NOT: error

// RUN: %{run} DOUBLE_GPUS=1 %alone %t resident 2 %{check} --check-prefix=RESIDENT \
// RUN:     --implicit-check-not=copies
// RESIDENT: copies in 64 KiB
// RESIDENT-COUNT-2: launches
// RESIDENT: copies out 64 KiB

// There is room for one task at a time.
// RUN: %with-double DOUBLE_LOG=1 DOUBLE_GPUS=1 DOUBLE_MEMORY=8M %alone %t crowd 12 %{check} \
// RUN:     --check-prefix=CROWD
// CROWD-COUNT-12: launches

// The same, but because another process holds most of the memory.
// RUN: %with-double DOUBLE_LOG=1 DOUBLE_GPUS=1 DOUBLE_FREE=24M %alone %t crowd 12 %{check} \
// RUN:     --check-prefix=CROWD --implicit-check-not=refuses
#include "../gpu/gpu.h"

#include <mpi.h>
#include <stdbool.h>
#include <string.h>

enum { SMALL = 64 << 10, LARGE = 5 << 20 };

static void fill(unsigned char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        bytes[i] = i % 251;
    }
}

static int mark_on(const unsigned char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        EXPECT(bytes[i] == (unsigned char)(i % 251 + bytes[0]));
    }
    return bytes[0];
}

/* The double's GPUs add one plus their number, and other devices nothing. */
static void visit(int device, unsigned char *bytes, size_t size)
{
#pragma omp target teams device(device) map(tofrom : bytes[0 : size]) nowait
    {
        int mark = place() == ON_DOUBLE ? 1 + omp_get_device_num() : 0;
#pragma omp distribute parallel for
        for (size_t i = 0; i < size; i++) {
            bytes[i] += mark;
        }
    }
}

static int round_trip(int device, unsigned char *bytes, size_t size)
{
    fill(bytes, size);
    visit(device, bytes, size);
#pragma omp taskwait
    return mark_on(bytes, size) - 1;
}

static void name_devices(int count)
{
    static unsigned char bytes[SMALL];
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int n = 0; n < count; n++) {
        fprintf(stderr, "rank %d: DEVICE(%d) is the driver's %d\n", rank, n,
                round_trip(TARGETDART_DEVICE(n), bytes, SMALL));
    }
    fprintf(stderr, "rank %d: OFFLOAD is the driver's %d\n", rank,
            round_trip(TARGETDART_OFFLOAD, bytes, SMALL));
    fprintf(stderr, "rank %d: CPU is the driver's %d\n", rank,
            round_trip(TARGETDART_CPU, bytes, SMALL));
}

static void repeat(int count, omp_allocator_handle_t allocator)
{
    unsigned char *bytes = omp_alloc(LARGE, allocator);
    for (int i = 0; i < count; i++) {
        EXPECT(round_trip(TARGETDART_OFFLOAD, bytes, LARGE) == 0);
    }
    omp_free(bytes, allocator);
}

static void keep_resident(int count)
{
    static unsigned char bytes[SMALL];
    fill(bytes, SMALL);
#pragma omp target data device(TARGETDART_OFFLOAD) map(tofrom : bytes)
    for (int i = 0; i < count; i++) {
        visit(TARGETDART_OFFLOAD, bytes, SMALL);
#pragma omp taskwait
    }
    EXPECT(mark_on(bytes, SMALL) == count);
}

static void crowd(int count)
{
    unsigned char(*bytes)[LARGE] = malloc(count * sizeof *bytes);
    for (int i = 0; i < count; i++) {
        fill(bytes[i], LARGE);
    }
    for (int i = 0; i < count; i++) {
        visit(TARGETDART_OFFLOAD, bytes[i], LARGE);
    }
#pragma omp taskwait
    for (int i = 0; i < count; i++) {
        EXPECT(mark_on(bytes[i], LARGE) == 1);
    }
    free(bytes);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int count = atoi(argv[2]);
    if (strcmp(argv[1], "devices") == 0) {
        name_devices(count);
    } else if (strcmp(argv[1], "resident") == 0) {
        keep_resident(count);
    } else if (strcmp(argv[1], "crowd") == 0) {
        crowd(count);
    } else {
        bool is_pinned = strcmp(argv[1], "pinned") == 0;
        repeat(count, is_pinned ? llvm_omp_target_host_mem_alloc : omp_default_mem_alloc);
    }
    MPI_Finalize();
}
