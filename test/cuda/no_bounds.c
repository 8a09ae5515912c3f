// A GPU gets no shard of a kernel whose code takes no bounds, as one of an older release does not.
// REQUIRES: cuda
// RUN: %td-cc -Wno-pass-failed --offload-arch=sm_90 %s -o %t
// DEFINE: %{scatter} = %with-double DOUBLE_LOG=1 TD_SUMMARY=1 TD_POLICY=scatter
// DEFINE: %{check} = 2>&1 | FileCheck %s --implicit-check-not="as a shard"
// RUN: %{scatter} DOUBLE_GPUS=2 TD_DEFAULT_DEVICE=offload %alone %t %{check} \
// RUN:     --check-prefix=WHOLE --implicit-check-not=split=
// WHOLE: created=8 run=8 {{.*}} run_on_cpu=0 run_on_accelerators=8

// Its rank runs those of others on the CPU, and refuses those that are for an accelerator.
// DEFINE: %{target} = : -n 1 env DOUBLE_GPUS=1 %t
// RUN: %{scatter} TD_DEFAULT_DEVICE=any %mpirun -n 1 %t %{target} %{check} --check-prefix=ANY
// ANY-DAG: rank 0: split=8
// ANY-DAG: rank 1: {{.*}} received={{[1-9].*}} run_on_accelerators=0
// RUN: %{scatter} TD_DEFAULT_DEVICE=offload %mpirun -n 1 env TD_EMULATE_ACCELERATORS=1 %t %{target} \
// RUN:     %{check} --check-prefix=OFFLOAD
// OFFLOAD-DAG: rank 0: split=8
// OFFLOAD-DAG: rank 1: {{.*}} received=0
#include "check.h"

enum { N = 5000 };

int main(void)
{
    static int cells[N];
    for (int round = 1; round <= 8 && launcher_rank() == 0; round++) {
#pragma omp target teams distribute parallel for simd schedule(static, 3) map(cells)
        for (int i = 0; i < N; i++) {
            cells[i]++;
        }
        for (int i = 0; i < N; i++) {
            EXPECT(cells[i] == round);
        }
    }
}
