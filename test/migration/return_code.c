// A task that a rank has admitted but cannot start comes back with its return code, and runs at
// home. The accelerator has room for the data, but not for its alignment. A GPU also has a reserve.
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 %mpirun -n 1 %t : -n 1 env TD_EMULATE_ACCELERATORS=1 \
// RUN:     TD_EMULATE_MEMORY=%if double %{1065220%} %else %{1M%} %t 2>&1 | FileCheck %s
// CHECK: rank 0: created=1 run=1 sent=1 received=0 bytes_sent=1048576 bytes_received=0
#include "check.h"

static int values[1 << 18];

int main(void)
{
    if (launcher_rank() == 0) {
#pragma omp target device(TARGETDART_OFFLOAD) map(tofrom : values)
        values[7] += 100 + launcher_rank();
        EXPECT(values[7] == 100);
    }
}
