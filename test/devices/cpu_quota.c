// A control group's CPU quota bounds the threads of kernels, in both of Linux's hierarchies.
// REQUIRES: two-cpus, mounts
// RUN: %td-cc %s -o %t
// DEFINE: %{under} = %on-two-cpus %alone %S/Inputs/under-quota %t.groups
// RUN: %{under} 0::/job/step job/cpu.max='100000 100000' job/step/cpu.max='max 100000' -- %t | grep -x 1
// RUN: %{under} 0::/ cpu.max='150000 100000' -- %t | grep -x 2
// RUN: %{under} 0::/ cpu.max='max 100000' -- %t | grep -x 2
// RUN: %{under} 0::/ cpu.max='20000 100000' -- env OMP_NUM_THREADS=2 %t | grep -x 2
// RUN: %{under} 3:cpu,cpuacct:/hidden cpu/cpu.cfs_quota_us=50000 cpu/cpu.cfs_period_us=100000 -- %t | grep -x 1
// RUN: %{under} 3:cpuacct,cpu:/ cpu/cpu.cfs_quota_us=-1 cpu/cpu.cfs_period_us=100000 -- %t | grep -x 2
#include "check.h"

int main(void)
{
    int blocking = 0, deferred = 0;
#pragma omp target parallel device(TARGETDART_ANY) reduction(+ : blocking)
    blocking++;
#pragma omp target teams device(TARGETDART_ANY) reduction(+ : deferred) nowait
    deferred++;
#pragma omp taskwait
    EXPECT(blocking == deferred);
    printf("%d\n", blocking);
}
