// GPU code that calls the host has one set of variables on a GPU, so tasks that use them stay.
// REQUIRES: cuda && !llvm-19
// DEFINE: %{run} = %with-double DOUBLE_GPUS=1 TD_POLICY=scatter TD_SUMMARY=1 %mpirun -n 2 %t 2>&1
// RUN: %td-cc --offload-arch=sm_90 %s -o %t && %{run} | FileCheck %s --check-prefix=MOVES
// RUN: %td-cc --offload-arch=sm_90 -DCALLS %s -o %t && %{run} | FileCheck %s --check-prefix=STAYS
// MOVES: rank 0: created=8 run=[[#]] sent={{[1-8]}}
// STAYS: rank 0: created=8 run=8 sent=0
#include "check.h"

int offset;
#pragma omp declare target(offset)

unsigned long long __llvm_omp_host_call(void *function, void *data, size_t size);

void never_run(long function)
{
#pragma omp target
    {
#if defined CALLS && defined __NVPTX__
        __llvm_omp_host_call((void *)function, NULL, 0);
#endif
        opaque(function);
    }
}

int main(void)
{
    int results[8];
    offset = launcher_rank();
#pragma omp target update device(TARGETDART_OFFLOAD) to(offset)
    for (int i = 0; i < 8; i++) {
#pragma omp target device(TARGETDART_OFFLOAD) map(from : results[i : 1]) nowait
        results[i] = offset + i;
    }
#pragma omp taskwait
    for (int i = 0; i < 8; i++) {
        EXPECT(results[i] == launcher_rank() + i);
    }
}
