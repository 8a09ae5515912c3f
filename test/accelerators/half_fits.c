// A task whose resident ranges fit one by one, but not together, is treated like any that is too
// large. Evicting what its own attempt has placed makes no room.
// RUN: %td-cc %s -o %t
// DEFINE: %{run} = env TD_EMULATE_ACCELERATORS=1 TD_EMULATE_MEMORY=1M

// RUN: %{run} %alone %t any to | FileCheck %s
// RUN: %{run} %alone %t any alloc | FileCheck %s
// CHECK: ran on td-cpu

// RUN: %{run} not %alone %t offload to 2>&1 | FileCheck %s --check-prefix=STOPS
// RUN: %{run} not %alone %t offload alloc 2>&1 | FileCheck %s --check-prefix=STOPS
// STOPS: error: {{.*}}half_fits.c:[[#]]{{.*}} do not fit into accelerator memory
#define _GNU_SOURCE
#include "check.h"

#include <pthread.h>
#include <string.h>

/* Together they are below the capacity, but not with their alignment. */
enum { SIZE = 510 << 10, ROUNDS = 8 };

static char first[SIZE], second[SIZE];

int main(int argc, char **argv)
{
    EXPECT(argc == 3);
    int device = strcmp(argv[1], "any") == 0 ? TARGETDART_ANY : TARGETDART_OFFLOAD;
    if (strcmp(argv[2], "to") == 0) {
#pragma omp target enter data device(device) map(to : first, second)
    } else {
#pragma omp target enter data device(device) map(alloc : first, second)
    }
    char thread[16];
    for (int round = 1; round <= ROUNDS; round++) {
        /* With its data on the accelerator, the next task is offered to that first. */
#pragma omp target device(TARGETDART_OFFLOAD)
        first[0] = (char)round;
#pragma omp target device(device) map(from : thread) nowait
        {
            second[opaque(round) - round] = first[opaque(round) - round];
            pthread_getname_np(pthread_self(), thread, sizeof thread);
        }
#pragma omp taskwait
#pragma omp target update device(device) from(second[0 : 1])
        EXPECT(second[0] == round);
    }
    printf("ran on %s\n", thread);
}
