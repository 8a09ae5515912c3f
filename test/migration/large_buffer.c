// A buffer of 3 GiB goes out and comes back.
// REQUIRES: ten-gib
// ThreadSanitizer's shadow memory would triple that.
// UNSUPPORTED: tsan
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 TD_REMOTE_MEMORY=4G %mpirun -n 2 %t 2>&1 | FileCheck %s
// CHECK: rank 0: created=2 run=1 sent=1 received=0 bytes_sent=3221225472 bytes_received=3221225472
#include "check.h"

static const long count = (3L << 30) / sizeof(long);
static long *values;

static void create_task(void)
{
    values = malloc(count * sizeof *values);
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
    for (long i = 0; launcher_rank() == 0 && i < count; i++) {
        EXPECT(values[i] == 3 * i + 1);
    }
}
