// --offload-arch puts a cubin that LLVM loads beside the CPU's image.
// REQUIRES: cuda
// RUN: rm -rf %t.d && mkdir -p %t.d && cd %t.d
// DEFINE: %{program} =
// DEFINE: %{inspect} = llvm-objcopy --dump-section=.llvm.offloading=images %{program} copy && \
// DEFINE:     %packager images --image=file=cubin,triple=nvptx64-nvidia-cuda && \
// DEFINE:     llvm-readelf --file-header --symbols cubin | FileCheck %s --check-prefix=CUBIN && \
// DEFINE:     %alone ./%{program} | FileCheck %s
// CUBIN: Machine: NVIDIA CUDA architecture
// CUBIN: Flags: 0x{{5A055A|5a055a}}
// CUBIN: FUNC {{.*}} __omp_offloading_{{.*}}_main_l[[#]]{{$}}
// CHECK: sum 4950, on the host 0

// RUN: %td-cc --offload-arch=sm_90 %s -lm -o one_step
// REDEFINE: %{program} = one_step
// RUN: %{inspect}

// RUN: %td-cxx --offload-arch=sm_90 -x c++ -c %s -o object.o
// RUN: %td-cxx --offload-arch=sm_90 object.o -o two_steps
// REDEFINE: %{program} = two_steps
// RUN: %{inspect}

// The link step need not repeat the option.
// RUN: %td-cc --offload-arch=sm_90 -c %s -o object.o
// RUN: %td-cc object.o -lm -o plain_link
// REDEFINE: %{program} = plain_link
// RUN: %{inspect}

// The flags of an existing build do as well, and the GPU code may be in an archive only.
// RUN: %td-cc -fopenmp-targets=nvptx64 -Xopenmp-target -march=sm_90 -march=native -c %s -o gpu.o
// RUN: llvm-ar rcs libgpu.a gpu.o && %td-cc -fopenmp-targets=nvptx64 -L. -lgpu -lm -o archived
// REDEFINE: %{program} = archived
// RUN: %{inspect}

// A kernel without the GPU's code does not go unnoticed.
// RUN: %td-cc -Dmain=other -w -c %s -o cpu.o
// RUN: not %td-cc gpu.o cpu.o -lm 2>&1 | FileCheck %s --check-prefix=MIXED
// MIXED: error: cpu.o has no code for sm_90, but other files do; compile all
// RUN: %td-cc cpu.o libgpu.a -lm 2>&1 | FileCheck %s --check-prefix=LEFT-OUT
// LEFT-OUT: warning: the code for sm_90 is left out, since cpu.o has none

// RUN: %with-double DOUBLE_GPUS=2 DOUBLE_CAPABILITIES=86,80 targetdart-cc --offload-arch=native --showme:compile \
// RUN:     | FileCheck %s --check-prefix=NATIVE
// NATIVE: -march=sm_80
// RUN: %with-double not targetdart-cc --offload-arch=native %s 2>&1 \
// RUN:     | FileCheck %s --check-prefix=NO-GPU
// NO-GPU: error: --offload-arch=native found no NVIDIA GPU; name one
#include <math.h>
#include <omp.h>
#include <stdio.h>

int main(void)
{
    double sum = 0;
    int on_host = 0;
#pragma omp target teams distribute parallel for device(TARGETDART_ANY) reduction(+ : sum, on_host)
    for (int i = 0; i < 100; i++) {
        sum += sqrt((double)i * i);
        on_host += omp_is_initial_device();
    }
    printf("sum %g, on the host %d\n", sum, on_host);
}
