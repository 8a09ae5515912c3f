// A buffer that takes several MPI messages goes out and comes back.
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 TD_REMOTE_MEMORY=1G %mpirun -n 2 %t 2>&1 | FileCheck %s
// CHECK: rank 0: created=2 run=1 sent=1 received=0 bytes_sent=104857600 bytes_received=104857600
#include "check.h"

#ifndef MEBIBYTES
#define MEBIBYTES 100L
#endif

static const long count = (MEBIBYTES << 20) / sizeof(long);
static long *values;

static void create_task(void)
{
    values = malloc(count * sizeof *values);
    EXPECT(values != NULL);
    for (long i = 0; i < count; i++) {
        values[i] = i;
    }
#pragma omp target teams distribute parallel for device(TARGETDART_ANY) nowait map(                \
        tofrom : values[0 : count])
    for (long i = 0; i < count; i++) {
        values[i] = 3 * values[i] + 1;
    }
}

int main(void)
{
    run_elsewhere(create_task);
    for (long i = 0; values != NULL && i < count; i++) {
        EXPECT(values[i] == 3 * i + 1);
    }
}
