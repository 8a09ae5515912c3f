// Without MPI: emulated accelerators are named so, also idle ones, and copies show with their size.
// RUN: %td-cc %s -o %t
// RUN: env TD_TRACE=%t.paje TD_EMULATE_ACCELERATORS=2 TD_EMULATE_SPEED=0.5 OMP_NUM_THREADS=2 %alone %t
// RUN: %digest %t.paje | FileCheck %s --implicit-check-not=gpu
//
// CHECK:      complete finished=3 lost=0
// CHECK-NEXT: Call rank 0 thread 0: from device bytes=4000 x1
// CHECK-NEXT: Copy rank 0 emulated 1: from device bytes=800 x1
// CHECK-NEXT: Copy rank 0 emulated 1: to device bytes=800 x1
// CHECK:      Device rank 0 cpu cpu 2 2.000000 - x1
// CHECK-NEXT: Device rank 0 emulated 0 emulated 1 0.500000 - x1
// CHECK-NEXT: Device rank 0 emulated 1 emulated 1 0.500000 - x1
// CHECK:      Executor rank 0 emulated 0 executor 0 x1
// A kernel that turns out to fork ends with more threads than it began with:
// CHECK:      Kernel rank 0 cpu: main:[[#]] origin=0 trips=0 stay=asked threads=2 x1
// CHECK-NEXT: Kernel rank 0 emulated 1: main:[[#]] origin=0 trips=0 stay=asked threads=1 x1
// CHECK-NEXT: Kernel rank 0 emulated 1: main:[[#]] origin=0 trips=0 stay=asked threads=1 x1
#include "check.h"

__attribute__((noinline)) static void fork_team(int *count)
{
#pragma omp parallel
#pragma omp atomic
    ++*count;
}

int main(void)
{
    int small[200] = {0}, large[1000], count = 0;
#pragma omp target device(TARGETDART_DEVICE(1)) map(small)
    small[0]++;
#pragma omp target data device(TARGETDART_DEVICE(1)) map(from : large)
#pragma omp target device(TARGETDART_DEVICE(1))
    large[0] = 3;
#pragma omp target device(TARGETDART_CPU_LOCAL) map(count)
    fork_team(&count);
    EXPECT(small[0] == 1 && large[0] == 3 && count == 2);
}
