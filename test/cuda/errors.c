// A device that cannot be used gets a message with the remedy, and a failure ends the program.
// REQUIRES: cuda
// RUN: %td-cc --offload-arch=sm_80 %s -o %t
// RUN: %td-cc %s -o %t.cpu
// DEFINE: %{one} = %with-double DOUBLE_GPUS=1 DOUBLE_CAPABILITIES=80
// DEFINE: %{check} = 2>&1 | FileCheck %s --implicit-check-not=warning

// RUN: %with-double DOUBLE_GPUS=1 DOUBLE_CAPABILITIES=86 %alone %t %{check} --check-prefix=DOUBLE
// RUN: %with-double DOUBLE_GPUS=1 %alone %t %{check} --check-prefixes=OTHER,CPU
// RUN: %with-double DOUBLE_GPUS=2 DOUBLE_CAPABILITIES=90,80 %alone %t %{check} --check-prefixes=OTHER,DOUBLE
// RUN: %with-double DOUBLE_GPUS=2 DOUBLE_CAPABILITIES=90,80 not %alone %t 1100 %{check} --check-prefixes=OTHER,NAMED
// OTHER: warning: GPU 0 (test double, sm_90) is not used: the program has code for sm_80;
// OTHER-SAME: build all of it with --offload-arch=sm_90
// DOUBLE: went to the double
// NAMED: error: the program has no code for TARGETDART_DEVICE(0)

// RUN: %with-double DOUBLE_GPUS=1 DOUBLE_CAPABILITIES=990 %alone %t %{check} --check-prefixes=NEWER,CPU
// NEWER: warning: GPU 0 (test double, sm_990) is not used: LLVM [[#]] supports GPUs up to sm_[[#]]

// RUN: %{one} %alone %t.cpu %{check} --check-prefixes=PLAIN,CPU
// PLAIN: warning: GPU 0 {{.*}} has no GPU code; build all of it with --offload-arch=sm_80

// Neither rank can use its device, so neither waits for the other's.
// RUN: %with-double DOUBLE_GPUS=2 DOUBLE_CAPABILITIES=80,80 %mpirun -n 2 %t.cpu 2>&1 | FileCheck %s --check-prefix=JOB
// JOB-COUNT-2: ran on the CPU

// RUN: %td-cc -shared -fPIC -Dmain=unused %s -o %t.so
// RUN: %td-cc --offload-arch=sm_80 %s -Wl,--no-as-needed %t.so -o %t.mixed
// RUN: %{one} %alone %t.mixed %{check} --check-prefixes=MIXED,CPU
// MIXED: warning: GPU 0 {{.*}} has a module without code for it; build all of it with

// RUN: python3 %S/../Inputs/as_cuda13.py %t %t.13
// RUN: %with-double DOUBLE_GPUS=1 %alone %t.13 %{check} \
// RUN:     --check-prefixes=%if loads-cuda13 %{DOUBLE%} %else %{THIRTEEN,CPU%}
// THIRTEEN: warning: LLVM [[#]] ignores {{.*}} CUDA 13 or later; rebuild it with --cuda-path
// THIRTEEN: warning: GPU 0 {{.*}} has GPU code from CUDA 13; build all of it with

// RUN: %{one} DOUBLE_FAIL=cuInit %alone %t %{check} \
// RUN:     --check-prefixes=BROKEN,CPU
// BROKEN: warning: {{.*}} driver does not start: injected failure (CUDA error 999); check nvidia-smi

// RUN: %{one} DOUBLE_FAIL=cuDevicePrimaryCtxRetain %alone %t %{check} \
// RUN:     --check-prefixes=TAKEN,CPU
// TAKEN: warning: GPU 0 {{.*}} injected failure (CUDA error 999); if it is in exclusive mode

// RUN: %{one} DOUBLE_MEMORY=1M not %alone %t %{check} --check-prefix=SMALL
// SMALL: error: {{.*}} 2097152 bytes of data do not fit {{.*}} this rank has 1032192 bytes
// RUN: %{one} DOUBLE_FREE=1M not %alone %t %{check} --check-prefix=FULL
// FULL: error: {{.*}} 2097152 bytes of data do not fit {{.*}} partly taken by other data
// RUN: %{one} DOUBLE_FREE=1M %alone %t 1000 %{check} --check-prefix=ANY
// ANY: ran on the CPU

// LLVM itself aborts if a launch fails.
// DEFINE: %{fail} = %{one} DOUBLE_FAIL
// RUN: ulimit -c 0
// RUN: %{fail}=cuLaunchKernel %alone not --crash %t %{check} --check-prefix=FAILED
// RUN: %{fail}=cuMemcpyDtoHAsync_v2 %alone not %t %{check} --check-prefix=FAILED
// FAILED: injected failure
// FAILED: errors.c:[[#]]
// FAILED-NOT: {{ran on|went to}}

// CPU: warning: no accelerator found
// CPU: ran on the CPU
#include "../gpu/gpu.h"

int main(int argc, char **argv)
{
    static char bytes[2 << 20];
    int device = argc > 1 ? atoi(argv[1]) : TARGETDART_OFFLOAD;
#pragma omp target device(device) map(tofrom : bytes)
    bytes[0] = (char)place();
    fputs(bytes[0] == ON_CPU ? "ran on the CPU\n" : "went to the double\n", stderr);
    return 0;
}
