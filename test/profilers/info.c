// LIBOMPTARGET_INFO and __tgt_set_info_flag show mappings and launches on targetDART's devices.
// The double's GPUs add lines of their own.
// UNSUPPORTED: double
// REQUIRES: libomptarget
// RUN: %td-cc %s -o %t
// RUN: shows() { LIBOMPTARGET_INFO=$1 %alone %t 2>&1 | FileCheck %s --check-prefixes=CALL$2 --implicit-check-not=info:; }
// RUN: shows 0 && shows 1 ,ARGUMENTS && shows 2 ,EXISTS && shows 4 ,TABLE && shows 8 ,CHANGES
// RUN: shows 16 ,LAUNCHES && shows 32 ,COPIES
// RUN: env LIBOMPTARGET_INFO=-1 TD_DEFAULT_DEVICE=any %alone %t 2>&1 | FileCheck %s --check-prefix=ALL
// ALL: omptarget device 0 info: Entering OpenMP data region
// ALL: omptarget device 0 info: Creating new map entry
// ALL: omptarget device 0 info: Launching kernel
//
// RUN: env LIBOMPTARGET_INFO=16 %mpirun -n 2 %t move 2>&1 | FileCheck %s --check-prefix=MOVED
// MOVED: targetDART rank 0: info: kernel __omp_offloading_{{.*}}_move_l{{.*}} has run on the CPU of rank 1
#include "check.h"

#include <stdint.h>

void __tgt_set_info_flag(uint32_t flags);

static void move(void)
{
#pragma omp target device(TARGETDART_CPU) nowait
    ;
}

// clang-format off
static void map(void)
{
    double grid[100] = {0}, other[1], *nowhere = other;
    int sum = 1;
    omp_set_default_device(TARGETDART_ANY);
#pragma omp target enter data map(to : grid)
    // ARGUMENTS: omptarget device 1000 info: Entering OpenMP data region at {{.*}}info.c:[[#@LINE-1]]:1 with 1 arguments:
    // ARGUMENTS: info: to(grid)[800]
    // CHANGES: info: Creating new map entry with HstPtrBegin=[[GRID:0x[0-9a-f]+]], {{.*}} Size=800, DynRefCount=1, HoldRefCount=0, Name=grid
    // COPIES: info: Copying data from host to device, {{.*}} Size=800, Name=grid
    // TABLE: info: OpenMP Host-Device pointer mappings after block at {{.*}}info.c:[[#@LINE-5]]:1:
    // TABLE: info: Host Ptr Target Ptr Size (B) DynRefCount HoldRefCount Declaration
    // TABLE: info: 0x{{.*}} 800 1 0 grid at {{.*}}info.c:[[#@LINE-10]]:12

#pragma omp target teams distribute num_teams(2) reduction(+ : sum) map(sum)
    // ARGUMENTS: info: Entering OpenMP kernel at {{.*}}info.c:[[#@LINE-1]]:1 with {{.}} arguments:
    // ARGUMENTS-DAG: info: tofrom(sum)[4]
    // ARGUMENTS-DAG: info: tofrom(grid)[800] (implicit)
    // CHANGES: info: Creating new map entry with {{.*}} Size=4, {{.*}} Name=sum
    // CHANGES: info: Removing map entry with {{.*}} Size=4, Name=sum
    // EXISTS: info: Mapping exists (implicit) with {{.*}} Size=800, DynRefCount=1, HoldRefCount=0, Name=grid
    // COPIES: info: Copying data from host to device, {{.*}} Size=4, Name=sum
    // COPIES: info: Copying data from device to host, {{.*}} Size=4, Name=sum
    // LAUNCHES: info: Launching kernel [[KERNEL:__omp_offloading_.*_map_l[0-9]+]] with num_teams 2, thread_limit 0 and 100 iterations
    // LAUNCHES: info: kernel [[KERNEL]] has run on the CPU of this rank
    // TABLE: info: OpenMP Host-Device pointer mappings after block at {{.*}}info.c:[[#@LINE-11]]:1:
    // TABLE: info: Host Ptr
    // TABLE: info: 0x{{.*}} grid at
    for (int i = 0; i < 100; i++) {
        grid[i] = i;
        sum += i;
    }

#pragma omp target exit data map(from : grid)
    // ARGUMENTS: info: Exiting OpenMP data region at
    // ARGUMENTS: info: from(grid)[800]
    // EXISTS: info: Mapping exists with {{.*}} DynRefCount=0,
    // COPIES: info: Copying data from device to host, {{.*}} Size=800, Name=grid
    // CHANGES: info: Removing map entry with HstPtrBegin=[[GRID]], {{.*}} Size=800, Name=grid
    // TABLE: info: OpenMP Host-Device pointer mappings table empty
    EXPECT(sum == 4951 && grid[99] == 99);

    // CALL: info: variable nowhere[0:0] does not have a valid device counterpart
    // CALL: info: Copying data from host to device, {{.*}} Size=8, Name=unknown
    __tgt_set_info_flag(0x60);
#pragma omp target enter data map(to : nowhere[0 : 0])
    void *memory = omp_target_alloc(8, TARGETDART_ANY);
    omp_target_memcpy(memory, grid, 8, 0, 0, TARGETDART_ANY, omp_get_initial_device());

    // LLVM's own devices follow the call too.
    // CALL: omptarget device 0 info: Copying data from host to device
#pragma omp target enter data map(to : sum) device(0)
    __tgt_set_info_flag(0);
    omp_target_memcpy(memory, grid, 8, 0, 0, TARGETDART_ANY, omp_get_initial_device());
    omp_target_free(memory, TARGETDART_ANY);
}
// clang-format on

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1) {
        run_elsewhere(move);
    } else {
        map();
    }
}
