// A task that cannot fit runs elsewhere if its device allows that, or else stops with the sizes.
// RUN: %td-cc %s -o %t
// DEFINE: %{run} = env TD_EMULATE_ACCELERATORS=1 TD_EMULATE_MEMORY=1M

// RUN: %{run} %alone %t 1002 1000 0 | FileCheck %s --check-prefix=FITS
// FITS: ran on td-accelerator of rank 0

// Too large outright, only with its alignment, and only beside pinned data.
// RUN: %{run} %alone %t 1000 2048 0 | FileCheck %s --check-prefix=ANY
// RUN: %{run} %alone %t 1000 1023 0 | FileCheck %s --check-prefix=ANY
// RUN: %{run} %alone %t 1000 600 600 | FileCheck %s --check-prefix=ANY
// ANY: ran on td-cpu of rank 0

// RUN: %{run} not %alone %t 1002 2048 0 2>&1 | FileCheck %s --check-prefix=STOPS
// RUN: %{run} not %alone %t 1100 2048 0 2>&1 | FileCheck %s --check-prefix=STOPS
// RUN: %{run} not %mpirun -n 2 %t 1002 2048 0 2>&1 | FileCheck %s --check-prefix=STOPS
// STOPS: error: {{.*}}oversize.c:[[#]]{{.*}} 2097172 bytes of data do not fit into accelerator memory
// STOPS-SAME: this rank has 1048576 bytes; such regions are not split to fit: they {{are no|name}}

// RUN: %{run} not %alone %t 1002 600 600 2>&1 | FileCheck %s --check-prefix=TAKEN
// TAKEN: error: {{.*}} 614420 bytes {{.*}} 1048576 bytes, partly taken by other data

// RUN: %{run} not %alone %t 1002 1 2048 2>&1 | FileCheck %s --check-prefix=RESIDENT
// RESIDENT: error: {{.*}}2097152 bytes

// The resident data is on one accelerator, and the other has room.
// RUN: %{run} TD_EMULATE_ACCELERATORS=2 %alone %t 1002 600 600 | FileCheck %s --check-prefix=FITS

// RUN: %{run} %mpirun -n 1 %t 1002 2048 0 : -n 1 env TD_EMULATE_MEMORY=4M %t 1002 2048 0 \
// RUN:     | FileCheck %s --check-prefix=REMOTE
// REMOTE: ran on td-accelerator of rank 1
#define _GNU_SOURCE
#include "check.h"

#include <pthread.h>

static char bytes[2 << 20], resident[2 << 20];

/* The arguments are the device, the KiB of the task and the KiB that stay on the device. */
int main(int argc, char **argv)
{
    if (argc != 4 || launcher_rank() != 0) {
        return 0;
    }
    int device = atoi(argv[1]), size = atoi(argv[2]) << 10, kept = atoi(argv[3]) << 10;
#pragma omp target enter data device(device) map(to : resident[0 : kept]) if (kept > 0)
    EXPECT(kept == 0 || omp_get_mapped_ptr(resident, device) != NULL); /* or it would be evicted */
    char thread[16];
    int rank = -1;
    /* Whichever executor gets the task first, it must end up where it fits. */
    for (int round = 1; round <= 4; round++) {
#pragma omp target device(device) map(tofrom : bytes[0 : size]) map(from : thread, rank) nowait
        {
            bytes[opaque(size - 1)]++;
            pthread_getname_np(pthread_self(), thread, sizeof thread);
            rank = launcher_rank();
        }
#pragma omp taskwait
        EXPECT(bytes[size - 1] == round);
    }
    printf("ran on %s of rank %d\n", thread, rank);
}
