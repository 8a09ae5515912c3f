// A program built without targetDART balances its tasks when the plugin is preloaded.
// DEFINE: %{plain} = clang -O2 -Wall -Werror %openmp -I%S/../Inputs -DTARGETDART_CPU_LOCAL=1004 %s \
// DEFINE:     $(targetdart-cc --showme:link | xargs -n 1 | grep -e -rpath)
// DEFINE: %{cpu} = $(targetdart-cc --showme:compile | grep -o -e '-fopenmp-targets=[^ ]*')
// DEFINE: %{mpi} = -DWITH_MPI $(targetdart-cc --showme | xargs -n 1 | grep -e ^-[ILl] -e 'libmpi.*so')
// DEFINE: %{preload} = env TD_DEFAULT_DEVICE=any LD_PRELOAD=%plugin
// RUN: %{plain} %{cpu} -o %t && %{plain} %{cpu} %{mpi} -o %t.mpi
// RUN: llvm-readelf -d %t %t.mpi | not grep -q targetdart.so
//
// RUN: %{preload} TD_SUMMARY=1 %alone %t 2>&1 | FileCheck %s --check-prefixes=HERE,SUMMARY
// RUN: %{preload} TD_SUMMARY=1 %alone %t.mpi 2>&1 | FileCheck %s --check-prefixes=HERE,SUMMARY
// HERE-DAG: {{^}}0 of 20 tasks moved
// SUMMARY-DAG: created=20 run=20
//
// RUN: %mpirun -n 2 %{preload} %t elsewhere | FileCheck %s
// RUN: %mpirun -n 2 %{preload} %t.mpi elsewhere | FileCheck %s
// CHECK: 20 of 20 tasks moved
//
// The launcher and the programs between it and the rank stay out of it, and print no summary.
// RUN: echo 'ls / > /dev/null; env timeout 100 "$@"; exit $?' > %t.sh
// RUN: for program in %t %t.mpi; do \
// RUN:     %{preload} TD_SUMMARY=1 %mpirun -n 2 bash %t.sh $program elsewhere > %t.out 2>&1 && \
// RUN:     FileCheck %s < %t.out && test $(grep -c created= %t.out) = 2 || exit; \
// RUN: done
//
// A program without offload code runs its regions on the host, and can count its devices.
// RUN: %{plain} -o %t && %{plain} %{mpi} -o %t.mpi
// RUN: %{preload} %mpirun -n 2 %t | FileCheck %s --check-prefix=HERE
// RUN: %{preload} %mpirun -n 2 %t.mpi | FileCheck %s --check-prefix=HERE
//
// So does one that only has code for a GPU that is missing.
// RUN: %if cuda %{ %{plain} --offload-arch=sm_90 --cuda-path=%cuda -Wno-unknown-cuda-version \
// RUN:     $(targetdart-cc --offload-arch=sm_90 --showme:compile | grep -o -e '--libomptarget[^ ]*') \
// RUN:     -DONLY_GPU -o %t && %{preload} %alone %t 2>&1 | FileCheck %s --check-prefixes=HERE,GPU %}
// GPU-DAG: warning: TD_DEFAULT_DEVICE has no effect: the program has no offload code for the CPU
#ifdef ONLY_GPU
#include <omp.h>
#include <stdio.h>
#define launcher_rank() 0
#define run_elsewhere(function) function()
#else
#include "check.h"
#endif

#ifdef WITH_MPI
#include <mpi.h>
#endif

enum { TASKS = 20 };

static int ran_on[TASKS];

static void create_tasks(void)
{
    for (int task = 0; task < TASKS; task++) {
#pragma omp target map(from : ran_on[task : 1]) nowait
        ran_on[task] = 100 + launcher_rank();
    }
}

int main(int argc, char **argv)
{
    (void)argv;
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
#endif
    omp_set_default_device(0);
    if (omp_get_initial_device() != omp_get_num_devices()) {
        return 1;
    }
    if (launcher_rank() == 0) {
        if (argc > 1) {
            run_elsewhere(create_tasks);
        } else {
            create_tasks();
        }
#pragma omp taskwait
        int done = 0, moved = 0;
        for (int task = 0; task < TASKS; task++) {
            done += ran_on[task] >= 100;
            moved += ran_on[task] == 101;
        }
        printf("%d of %d tasks moved\n", moved, done);
    }
#ifdef WITH_MPI
    MPI_Finalize();
#endif
}
